"""An analysis's figures, each as a description that `drawing` draws. None where the results have
nothing for it."""

from collections.abc import Callable

from loboo_stan.report.document import Figure
from loboo_stan.report.figures.forest import forest
from loboo_stan.report.figures.intervals import held_out, mid_p
from loboo_stan.report.figures.predictive import predictive
from loboo_stan.report.figures.tau import tau
from loboo_stan.report.sections.view import View

Maker = Callable[[View], Figure | None]
OF_ONE_MODEL: dict[str, Maker] = {"forest": forest, "predictive": predictive, "tau": tau}
OF_ALL_MODELS: dict[str, Maker] = {"held_out": held_out, "mid_p": mid_p}

__all__ = ["OF_ALL_MODELS", "OF_ONE_MODEL", "forest", "held_out", "mid_p", "predictive", "tau"]
