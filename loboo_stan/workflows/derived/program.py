"""The marks of a user's own program, from the errors beside them."""

from collections.abc import Iterator

from loboo_stan.numerics.estimates import UNKNOWN_ERROR
from loboo_stan.plan.schema import Model
from loboo_stan.records.analysis import ModelResults
from loboo_stan.results.program import unsupported
from loboo_stan.workflows.derived.rules import equal


def of_program(place: str, stated: Model, model: ModelResults) -> Iterator[str]:
    expected = stated.program is not None and model.full_fit is not None
    yield from equal(f"whether {place}.program exists", model.program is not None, expected)
    if (own := model.program) is None:
        return
    marked = unsupported(model)
    yield from equal(f"{place}.program.unsupported", [*own.unsupported.items()], [*marked.items()])
    if not model.failures:
        any_score = any("log_score" in names for names in marked.values())
        is_marked = model.mcse["elpd"] == UNKNOWN_ERROR
        yield from equal(f"whether {place}.elpd is unsupported", is_marked, any_score)
