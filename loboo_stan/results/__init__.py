"""From a plan and its baskets to every reported number."""

from loboo_stan.results.analysis import Analysis, Progress, analyse, replay
from loboo_stan.results.prior import prior_prediction

__all__ = ["Analysis", "Progress", "analyse", "prior_prediction", "replay"]
