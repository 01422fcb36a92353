"""What differs in the results of a user's own program: they rest on its draws alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from loboo_stan.checks.basket import Checked
from loboo_stan.checks.coherence import is_coherent
from loboo_stan.engines.posterior import Posterior
from loboo_stan.engines.program.fit_input import levels
from loboo_stan.engines.program.posterior import ProgramPosterior
from loboo_stan.engines.program.stored import DERIVED, PARAMETERS, users_variables
from loboo_stan.model.variants import Variant
from loboo_stan.numerics.arrays import UNBOUNDED, Floats
from loboo_stan.numerics.drawn import FEWEST_DRAWS, Drawn, supported_moments
from loboo_stan.numerics.estimates import UNKNOWN_ERROR
from loboo_stan.predictions.moments import plain_moments
from loboo_stan.records.analysis import ModelResults
from loboo_stan.records.held_out import BasketCheck
from loboo_stan.records.posterior import Summary
from loboo_stan.records.program import ProgramResults
from loboo_stan.results.folds import CheckedFold, Rows
from loboo_stan.results.summaries import Interval

MOST_ELEMENTS = 200
"""Of one variable, for it to be summarised. Its draws are kept all the same."""
_SCORE_AND_TAILS = ("log_score", "tail_probability", "p_below", "p_lower", "p_upper")
_Summary = TypeVar("_Summary", bound=Summary)


def of_fold(variant: Variant, found: CheckedFold, fold: Posterior, full: Posterior) -> CheckedFold:
    """A built-in model's is left as it is."""
    if not (isinstance(fold, ProgramPosterior) and isinstance(full, ProgramPosterior)):
        return found
    baskets = found.baskets
    if not fold.integrated:
        baskets = {row: replace(c, record=_without_split(c.record)) for row, c in baskets.items()}
    (row, check), *others = baskets.items()
    comparable = not others and check.record.checked and check.log_score.supported
    if not comparable or is_coherent(fold, full, variant.everything.take([row])):
        return replace(found, baskets=baskets)
    joint, marked = found.joint.unsupported(), {row: _unsupported(check)}
    return replace(found, baskets=marked, joint=joint, unlike_full_fit=True)


def _without_split(check: BasketCheck) -> BasketCheck:
    """Drawn effects do not tell what is variation between baskets and what is uncertainty."""
    mcse = check.mcse | {"variance_between": 0.0, "variance_shared": 0.0}
    return replace(check, variance_between=None, variance_shared=None, mcse=mcse)


def _unsupported(check: Checked) -> Checked:
    mcse = check.record.mcse | dict.fromkeys(_SCORE_AND_TAILS, UNKNOWN_ERROR)
    return replace(
        check, record=replace(check.record, mcse=mcse), log_score=check.log_score.unsupported()
    )


def of_model(
    variant: Variant,
    record: ModelResults,
    full: Posterior,
    folds: Mapping[Rows, CheckedFold],
    level: float,
) -> ModelResults:
    """A built-in model's is left as it is."""
    if not isinstance(full, ProgramPosterior) or (fit := record.full_fit) is None:
        return record
    thetas, endpoint = full.draws["theta"].T, variant.model.endpoint
    fit = replace(
        fit,
        theta=list(map(_as_supported, fit.theta, thetas)),
        effects=list(map(_as_supported, fit.effects, endpoint.inverse_link(thetas))),
    )
    own = ProgramResults(
        integrated=full.integrated,
        levels=levels(variant),
        parameters=_parameters(full, level),
        fewest_draws=FEWEST_DRAWS,
        unsupported=unsupported(record),
        unlike_full_fit=[variant.labels[r[0]] for r, fold in folds.items() if fold.unlike_full_fit],
    )
    return replace(record, full_fit=fit, program=own)


def unsupported(record: ModelResults) -> dict[str, list[str]]:
    marked = {
        check.basket: [name for name, error in check.mcse.items() if error == UNKNOWN_ERROR]
        for check in record.baskets
    }
    return {label: names for label, names in marked.items() if names}


def _as_supported(summary: _Summary, values: Floats) -> _Summary:
    """Without the moments that the draws cannot give."""
    lacking = ("mean", "sd")[supported_moments(values) :]
    mcse = summary.mcse | dict.fromkeys(lacking, 0.0)
    return replace(summary, mcse=mcse, **dict.fromkeys(lacking))  # type: ignore[arg-type]


def _parameters(full: ProgramPosterior, level: float) -> dict[str, Summary]:
    found = {}
    for name, array in users_variables(full.draws, PARAMETERS, DERIVED).items():
        if array[0, 0].size > MOST_ELEMENTS:
            continue
        for index in np.ndindex(array.shape[2:]):
            values = array[:, :, *index].ravel()
            if (np.abs(values) < UNBOUNDED).all():
                drawn, place = Drawn.of(values), ",".join(str(k + 1) for k in index)
                summary = Interval.of(drawn, level).summary(plain_moments(values, drawn.weights))
                found[f"{name}[{place}]" if index else name] = _as_supported(summary, values)
    return found
