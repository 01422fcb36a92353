"""Where two JSON documents of results differ by more than they may."""

from loboo_stan.workflows.comparison.rounding import beyond_rounding
from loboo_stan.workflows.comparison.within_error import WithinError

__all__ = ["WithinError", "beyond_rounding"]
