"""Each basket's own estimate, and where borrowing moves it."""

import re
from dataclasses import replace

from loboo_stan.records.posterior import Summary
from loboo_stan.report.document import Figure, RowPlot, TextColumn
from loboo_stan.report.document.text import sentence_case
from loboo_stan.report.findings.decided import reversible
from loboo_stan.report.sections import decisions, outcomes, whole_trial
from loboo_stan.report.sections.view import View, is_outside

NOT_FORESEEN = "Outside its held-out interval"
_REVERSIBLE = " ‡ Another model or prior reverses this decision."


def forest(view: View, height: float | None = None) -> Figure | None:
    if (fit := view.model.full_fit) is None:
        return None
    scale, count = view.scale, len(view.labels)
    pooled, overall = whole_trial.pooled(view), whole_trial.modelled(view)
    totals: dict[str, tuple[Summary | None, Summary | None]] = {}
    if pooled or overall:
        totals[whole_trial.WHOLE_TRIAL] = pooled, overall
    totals |= {name: (None, each) for name, each in whole_trial.new_baskets(view).items()}
    own = [*outcomes.own_estimates(view), *(each for each, _ in totals.values())]
    modelled = [*fit.effects, *(each for _, each in totals.values())]
    stated = [*fit.effects, *(model or own for own, model in totals.values())]

    def column(header: str, cells: list[str]) -> TextColumn:
        return TextColumn(header, cells + [""] * (count + len(totals) - len(cells)))

    data = outcomes.data_columns(view, total=whole_trial.WHOLE_TRIAL in totals)
    before = [column(re.sub(r" |(?<=\w\w/)", "\n", each.header), list(each.cells)) for each in data]
    if not view.endpoint.discrete and len(before) < 2:
        before.append(column("Observed", outcomes.observed(view)))
    after = [column(f"Estimate ({view.level} CrI)", scale.cells(stated))]
    changing = reversible(view)
    if fit.decisions:
        said = [decisions.word(each) + " ‡" * (each.basket in changing) for each in fit.decisions]
        after.append(column("Rule", said))
    guide = [scale.plotted(each.threshold) for each in fit.decisions] or [None] * count
    guide += [guide[0] if len(set(guide)) == 1 else None] * len(totals)
    guided = any(each is not None for each in guide)
    plot = RowPlot(
        [*view.labels, *totals],
        scale.axis,
        [
            replace(scale.series(f"Observed, {view.level} CI", own), role="own"),
            scale.series(f"Model, {view.level} CrI", modelled),
        ],
        guide=guide if guided else None,
        guide_name="Threshold" * guided,
        log=scale.log,
        limits=scale.limits([*own, *modelled]),
        before=before,
        after=after,
        marked=[is_outside(check) for check in view.checks],
        marked_name=NOT_FORESEEN,
        totals=len(totals),
        height=height,
    )
    key = f"CI: {view.endpoint.wording.own_interval} confidence interval. CrI: credible interval."
    key = f"{outcomes.data_note(view)} {key}"
    return Figure(
        view.titled(f"{sentence_case(scale.name)} by basket, as observed and as estimated"),
        f"A forest plot of each basket's observed {scale.name} and its posterior median, each with "
        f"its {view.level} interval. The same numbers are in the table of estimates.",
        plot,
        [f"{key} {whole_trial.note(view)}{_REVERSIBLE * bool(changing)}".strip()],
    )
