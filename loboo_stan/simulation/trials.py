"""Simulated trials. Each depends only on the seed, its case and its number."""

from dataclasses import dataclass

import numpy as np

from loboo_stan.folds.seeds import derive_seed
from loboo_stan.numerics.arrays import Floats, Ints
from loboo_stan.plan.simulation import FromPrior, Hierarchy
from loboo_stan.simulation.design import Design

BLOCK = 1_000
"""Trials that are drawn from one stream."""


@dataclass(frozen=True)
class Case:
    """A scenario as planned, or a use of it that has trials of its own."""

    purpose: str
    """`scenario`, `curve` or `calibration`."""
    scenario: str
    value: float | None = None
    """On a curve, the true value of the basket that varies."""


@dataclass(frozen=True)
class Trials:
    """One row a trial and one column a basket."""

    outcome: Floats
    truth: Floats
    """The true mean outcome."""
    eta: Floats
    """The same on the link scale."""

    def __len__(self) -> int:
        return len(self.outcome)

    def take(self, kept: Ints | slice) -> "Trials":
        return Trials(self.outcome[kept], self.truth[kept], self.eta[kept])


def draw(design: Design, case: Case, start: int, stop: int) -> Trials:
    first = start // BLOCK
    blocks = [_block(design, case, number) for number in range(first, (stop - 1) // BLOCK + 1)]
    joined = Trials(*(np.vstack(part) for part in zip(*blocks, strict=True)))
    return joined.take(slice(start - first * BLOCK, stop - first * BLOCK))


def _block(design: Design, case: Case, number: int) -> tuple[Floats, Floats, Floats]:
    endpoint, size = design.endpoint, design.baskets.size
    names = case.purpose, case.scenario, case.value, number
    # A derived seed has 31 bits, and one alone would repeat among a long simulation's blocks.
    seeds = [derive_seed(design.plan.computation.seed, "trials", *names, k) for k in range(3)]
    rng, shape = np.random.default_rng(seeds), (BLOCK, len(size))
    eta: Floats
    match design.simulation.scenarios[case.scenario]:
        case Hierarchy(center=center, tau=tau) if tau > 0:
            eta = rng.normal(endpoint.link(center), tau, shape)
            truth = endpoint.inverse_link(eta).copy()
        case FromPrior(prior_of=name):
            known, model = design.variants[name].everything.known, design.variants[name].model
            eta = known.offset + model.structure.draw(rng, known, BLOCK)
            truth = endpoint.inverse_link(eta).copy()
        case stated:
            truth = np.full(shape, stated.center if isinstance(stated, Hierarchy) else stated)
            eta = endpoint.link(truth).copy()
    if case.value is not None and (curve := design.simulation.curve) is not None:
        column = design.baskets.labels.index(curve.basket)
        truth[:, column], eta[:, column] = case.value, endpoint.link(case.value)
    return endpoint.simulate(rng, size, eta), truth, eta
