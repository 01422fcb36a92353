"""Simulated trials. Each depends only on the seed, its case and its number."""

from dataclasses import dataclass

import numpy as np

from loboo_stan.fits.spread import LARGEST_LOG_TAU, Family, Spread
from loboo_stan.folds.seeds import derive_seed
from loboo_stan.numerics.arrays import Floats, Ints
from loboo_stan.plan.schema import FromPrior, Hierarchy
from loboo_stan.results.variants import Variant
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
            eta = _from_prior(design.variants[name], rng)
            truth = endpoint.inverse_link(eta).copy()
        case stated:
            truth = np.full(shape, stated.center if isinstance(stated, Hierarchy) else stated)
            eta = endpoint.link(truth).copy()
    if case.value is not None and (curve := design.simulation.curve) is not None:
        column = design.baskets.labels.index(curve.basket)
        truth[:, column], eta[:, column] = case.value, endpoint.link(case.value)
    return endpoint.simulate(rng, size, eta), truth, eta


def _from_prior(variant: Variant, rng: np.random.Generator) -> Floats:
    hierarchy, known = variant.hierarchy, variant.everything.known
    shape = BLOCK, len(known)

    def standard(df: float | None, count: int | tuple[int, int]) -> Floats:
        return rng.standard_normal(count) if df in (None, np.inf) else rng.standard_t(df, count)

    theta = _tau(hierarchy.spread, rng)[:, None] * standard(hierarchy.effects_df, shape)
    for p, df in enumerate(hierarchy.df):
        coefficient = hierarchy.location[p] + hierarchy.scale[p] * standard(df, BLOCK)
        theta += coefficient[:, None] * known.design[:, p]
    if (apart := hierarchy.nonexchangeable) is not None:
        alone = rng.normal(apart.mean, apart.sd, shape)
        theta = np.where(rng.random(shape) < known.weight, theta, alone)
    return known.offset + theta


def _tau(spread: Spread, rng: np.random.Generator) -> Floats:
    shape, scale = spread.shape, spread.scale
    with np.errstate(divide="ignore", over="ignore"):
        match spread.family:
            case Family.FIXED:
                drawn = np.full(BLOCK, scale)
            case Family.HALF_NORMAL:
                drawn = scale * np.abs(rng.standard_normal(BLOCK))
            case Family.HALF_STUDENT_T:
                drawn = scale * np.abs(rng.standard_t(shape, BLOCK))
            case Family.UNIFORM:
                drawn = rng.uniform(shape, scale, BLOCK)
            case Family.LOGNORMAL:
                drawn = rng.lognormal(scale, shape, BLOCK)
            case Family.GAMMA:
                drawn = rng.gamma(shape, scale, BLOCK)
            case Family.INVERSE_GAMMA:
                drawn = scale / rng.gamma(shape, 1.0, BLOCK)
    return np.minimum(drawn ** (1 / spread.power), np.exp(LARGEST_LOG_TAU))
