"""The spread between baskets, and what covariates explain of it."""

from collections.abc import Iterator
from dataclasses import replace

from loboo_stan.records.posterior import Summary
from loboo_stan.report import figures
from loboo_stan.report.columns import numbers, words
from loboo_stan.report.document import Block, Paragraph, Table
from loboo_stan.report.document.text import sentence_case
from loboo_stan.report.findings.spread import TAU
from loboo_stan.report.scales import Scale
from loboo_stan.report.sections import whole_trial
from loboo_stan.report.sections.view import View


def blocks(view: View) -> Iterator[Block]:
    fits = {e.name: f for e in view.every if (f := e.model.full_fit) and isinstance(f.mu, Summary)}
    if not fits:
        return
    link = view.endpoint.wording.link
    yield Paragraph(
        "The smaller τ, the more each basket borrows from the others, and the better the trial "
        "predicts a basket that was not studied."
    )
    names = dict.fromkeys(name for fit in fits.values() for name in fit.coefficients)
    centre = f"{sentence_case(view.scale.name)} at μ"
    centred = link != "identity" and any(whole_trial.overall(view.under(name)) for name in fits)
    columns = [
        words(
            "Parameter",
            [
                "τ, SD between baskets",
                "μ, mean effect",
                *(f"β, {n}" for n in names),
                *[centre] * centred,
            ],
        )
    ]
    credible = f"Posterior median ({view.interval('credible')})"
    for name, fit in fits.items():
        assert isinstance(fit.mu, Summary) and isinstance(fit.tau, Summary)
        fixed = f"{TAU.given(fit.tau.median)} (fixed)" * (fit.tau.lower == fit.tau.upper)
        others = Scale("").cells([fit.mu, *map(fit.coefficients.get, names)])
        cells = [fixed or TAU.cells([fit.tau])[0], *others]
        cells += view.scale.cells([whole_trial.overall(view.under(name))]) * centred
        column = numbers(name if view.several_models else credible, cells)
        columns.append(replace(column, group=credible * view.several_models))
    yield Table("Shared parameters" + f", on the {link} scale" * (link != "identity"), columns)
    drawn = (figures.tau(each) for each in view.every)
    yield from [figure for figure in drawn if figure][:1]
