"""Operating characteristics: how a design, and its held-out checks, behave over many trials."""

from loboo_stan.simulation.design import Design
from loboo_stan.simulation.running.local import on_this_machine
from loboo_stan.simulation.study import Study, replay, simulate

__all__ = ["Design", "Study", "on_this_machine", "replay", "simulate"]
