"""The reports' figures by themselves: as matplotlib figures, and as files."""

import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from loboo_stan.bundle import Bundle
from loboo_stan.bundle.writing import Destination, PathLike
from loboo_stan.errors import Fault, InputError
from loboo_stan.report import drawing, figures
from loboo_stan.report.document import Figure
from loboo_stan.report.document.text import named
from loboo_stan.report.sections.view import View
from loboo_stan.report.simulation import curves
from loboo_stan.report.simulation.adoption import calibrated
from loboo_stan.report.simulation.view import Simulated
from loboo_stan.workflows.copies import intact, outside

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Drawn

FORMATS = ("pdf", "svg", "png", "tiff")
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
_NO_CHECKS = "it has no held-out predictions, as under `holdout.method: psis`"
_NO_CURVE = "its plan has no `simulation.curve`"


class _Menu:
    def __repr__(self) -> str:
        names = (name for name in vars(type(self)) if not name.startswith("_"))
        return "Figures: " + ", ".join(f".{name}()" for name in names)


@dataclass(frozen=True, repr=False)
class Plots(_Menu):
    """Each method returns a matplotlib figure, and draws into `ax` if that is given. A `model` is
    by default the primary one, or all of them where they stand side by side."""

    _view: View

    def forest(self, model: str | None = None, *, ax: "Axes | None" = None) -> "Drawn":
        """Each basket's own estimate and the model's, with the whole trial and a new basket."""
        return _drawn(figures.forest(self._under(model)), ax, "its fit to all baskets failed")

    def predictive(self, model: str | None = None, *, ax: "Axes | None" = None) -> "Drawn":
        """Each basket's held-out distribution, with the observed value and its tail."""
        return _drawn(figures.predictive(self._under(model)), ax, _NO_CHECKS)

    def held_out(self, model: str | None = None, *, ax: "Axes | None" = None) -> "Drawn":
        """The held-out intervals under each model, and what was observed."""
        return _drawn(figures.held_out(self._only(model)), ax, _NO_CHECKS)

    def mid_p(self, model: str | None = None, *, ax: "Axes | None" = None) -> "Drawn":
        """All baskets' mid-p values, beside an even spread."""
        return _drawn(figures.mid_p(self._only(model)), ax, _NO_CHECKS)

    def tau(self, model: str | None = None, *, ax: "Axes | None" = None) -> "Drawn":
        """The prior and the posterior of the spread between baskets."""
        return _drawn(figures.tau(self._under(model)), ax, "that model estimates no `tau`")

    def _under(self, model: str | None) -> View:
        return self._view.under(_chosen("model", model, list(self._view.results.models)))

    def _only(self, model: str | None) -> View:
        if model is None:
            return self._view
        view = self._under(model)
        return replace(view, results=replace(view.results, models={model: view.model}))


@dataclass(frozen=True, repr=False)
class SimulationPlots(_Menu):
    """Each method returns a matplotlib figure, and draws into `ax` if that is given."""

    _view: Simulated

    def power(self, *, ax: "Axes | None" = None) -> "Drawn":
        """How often the curve's basket meets the decision rule, as its true value varies."""
        return _drawn(curves.power(self._view), ax, f"{_NO_CURVE}, or no decision rule")

    def detection(self, *, ax: "Axes | None" = None) -> "Drawn":
        """How often it falls outside its held-out interval."""
        return _drawn(curves.detection(self._view), ax, _NO_CURVE)

    def scenario(self, name: str | None = None, *, ax: "Axes | None" = None) -> "Drawn":
        """How often each basket meets the rule in a scenario, by default the first."""
        chosen = _chosen("scenario", name, list(self._view.results.simulation))
        return _drawn(curves.scenario(self._view, chosen), ax, "")


def _chosen(kind: str, name: str | None, names: list[str]) -> str:
    if name is not None and name not in names:
        raise InputError(Fault(f"There is no {kind} {name!r}.", f"The plan has {named(names)}."))
    return names[0] if name is None else name


def _drawn(figure: Figure | None, axes: "Axes | None", why_not: str) -> "Drawn":
    if figure is None:
        problem = f"This result has no such figure: {why_not}."
        raise InputError(Fault(problem, "Choose another figure."))
    drawn, key = drawing.as_matplotlib(figure, axes)
    if key:
        warnings.warn(_lacking_font(key), stacklevel=3)
    return drawn


def _lacking_font(key: list[str]) -> str:
    return (
        f"No installed font has the letters of some labels, so {'; '.join(key)}. Install a font "
        "for that script and delete matplotlib's cache of fonts, or write SVG, which keeps text."
    )


def write_figures(
    bundle: PathLike, out: PathLike, kind: str, warn: Callable[[str], None]
) -> list[Path]:
    if kind not in FORMATS:
        raise InputError(Fault(f"Figures cannot be written as {kind!r}.", f"Use {named(FORMATS)}."))
    destination = Destination.named(outside(bundle, out))
    destination.refuse_zip()
    drawn = {
        f"{name}.{kind}": drawing.as_file(figure, kind)
        for name, figure in _every_figure(intact(bundle))
        if figure is not None
    }
    if not drawn:
        raise InputError(Fault("This bundle has no figure.", "Its fits failed.", str(bundle)))
    folder = destination.write((name, each.images[0].content) for name, each in drawn.items())
    for name, each in drawn.items():
        if each.key:
            warn(f"{name}: {_lacking_font(each.key)}")
    return [folder / name for name in drawn]


def _every_figure(bundle: Bundle) -> Iterator[tuple[str, Figure | None]]:
    if bundle.kind == "simulation":
        simulated = calibrated(Simulated.of(bundle), bundle.plan)
        yield from (("power", curves.power(simulated)), ("detection", curves.detection(simulated)))
        for number, scenario in enumerate(simulated.results.simulation, 1):
            yield _file_name("scenario", scenario, number), curves.scenario(simulated, scenario)
        return
    view = View.of(bundle.plan, bundle.baskets, bundle.results)
    for name, make in figures.OF_ONE_MODEL.items():
        for number, each in enumerate(view.every, 1):
            yield name if each is view else _file_name(name, each.name, number), make(each)
    yield from ((name, make(view)) for name, make in figures.OF_ALL_MODELS.items())


def _file_name(figure: str, part: str, number: int) -> str:
    """A user's name is part of a path only if it is plain."""
    return f"{figure}-{part if _PLAIN_NAME.fullmatch(part) else number}"
