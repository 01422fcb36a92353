"""From a plan and its baskets to every reported number."""

from loboo_stan.results.analysis import Analysis, analyse, replay
from loboo_stan.results.prior import prior_prediction

__all__ = ["Analysis", "analyse", "prior_prediction", "replay"]
