"""The prespecified analysis: reading, validating and locking it."""

from loboo_stan.plan.schema import Plan

__all__ = ["Plan"]
