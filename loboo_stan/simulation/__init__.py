"""Operating characteristics: how a design, and its held-out checks, behave over many trials."""

from loboo_stan.simulation.study import Study, replay, simulate

__all__ = ["Study", "replay", "simulate"]
