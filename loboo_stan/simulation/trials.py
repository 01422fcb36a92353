"""Simulated trials. Each depends only on the seed, its case and its number."""

from dataclasses import dataclass, replace

import numpy as np

from loboo_stan.conduct.arrivals import Arrivals
from loboo_stan.conduct.stages import Stages, in_proportion
from loboo_stan.endpoints.control_arm import WithControlArm
from loboo_stan.folds.seeds import derive_seed
from loboo_stan.numerics.arrays import Floats, Ints
from loboo_stan.plan.columns import control_names, has_fixed_controls, is_constant
from loboo_stan.plan.scenarios import control_rates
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
    """Of baskets that are not stopped."""
    truth: Floats
    """The true mean outcome."""
    eta: Floats
    """The same on the link scale."""
    weights: Floats
    """1 for a trial that was drawn, and its probability for one that was enumerated."""
    patients: Stages | Arrivals | None
    """None if there is nothing to them but `outcome`."""

    def __len__(self) -> int:
        return len(self.outcome)

    def take(self, kept: Ints | slice) -> "Trials":
        some = self.outcome[kept], self.truth[kept], self.eta[kept], self.weights[kept]
        return Trials(*some, self.patients and self.patients.take(kept))


def fixed_truth(design: Design, case: Case) -> list[float | None]:
    """Each basket's true value, or None where each trial draws its own."""
    stated, labels = design.scenarios[case.scenario], design.baskets.labels
    same = stated.center if isinstance(stated, Hierarchy) and stated.tau == 0 else None
    truth: list[float | None] = list(stated) if isinstance(stated, list) else [same] * len(labels)
    if case.value is not None and (curve := design.simulation.curve) is not None:
        truth[labels.index(curve.basket)] = case.value
    return truth


def is_exact(design: Design, case: Case) -> bool:
    return design.enumeration is not None and None not in fixed_truth(design, case)


def count(design: Design, case: Case) -> int:
    """Of the trials that are drawn, or of the courses that are enumerated."""
    return len(design.enumeration or ()) if is_exact(design, case) else design.simulation.trials


def enumerated(design: Design, case: Case, start: int, stop: int) -> Trials:
    assert design.enumeration is not None
    rates = np.array(fixed_truth(design, case))
    stages, weights = design.enumeration.courses(start, stop, rates)
    truth, outcome = np.tile(rates, (stop - start, 1)), stages.complete()[0]
    return Trials(
        outcome, truth, design.endpoint.link(truth), weights, stages if design.rules else None
    )


def draw(design: Design, case: Case, start: int, stop: int) -> Trials:
    first = start // BLOCK
    blocks = [_block(design, case, number) for number in range(first, (stop - 1) // BLOCK + 1)]
    outcomes, truths, etas, (patients, *others) = zip(*blocks, strict=True)
    outcome, truth, eta = map(np.vstack, (outcomes, truths, etas))
    joined = Trials(outcome, truth, eta, np.ones(len(eta)), patients and patients.joined(others))
    return joined.take(slice(start - first * BLOCK, stop - first * BLOCK))


def _block(
    design: Design, case: Case, number: int
) -> tuple[Floats, Floats, Floats, Stages | Arrivals | None]:
    endpoint, size = design.endpoint, design.baskets.size
    names = case.purpose, case.scenario, case.value, number
    # A derived seed has 31 bits, and one alone would repeat among a long simulation's blocks.
    seeds = [derive_seed(design.plan.computation.seed, "trials", *names, k) for k in range(3)]
    rng, shape = np.random.default_rng(seeds), (BLOCK, len(size))
    eta: Floats
    match design.scenarios[case.scenario]:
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
    patients: Stages | Arrivals
    if design.timing is not None:
        patients = Arrivals.drawn(rng, eta, design.sizes, design.timing)
    elif isinstance(endpoint, WithControlArm):
        patients = _two_arms(design, endpoint, case, rng, eta)
    elif design.rules is not None:
        patients = Stages.drawn(endpoint, rng, eta, design.sizes)
    else:
        return endpoint.simulate(rng, size, eta), truth, eta, None
    return patients.complete()[0], truth, eta, patients


def _two_arms(
    design: Design, endpoint: WithControlArm, case: Case, rng: np.random.Generator, eta: Floats
) -> Stages:
    plan, arm, planned = design.plan, endpoint.arm, design.baskets.control
    assert planned is not None  # `design_baskets` gives them
    external = is_constant(plan, control_names(plan)[0])
    if isinstance(stated := design.scenarios[case.scenario], FromPrior):
        control = design.variants[stated.prior_of].everything.known.control
        alpha = rng.normal(control[:, 2], control[:, 3], eta.shape)
        alpha = endpoint.given(control).draw_control(rng, eta) if external else alpha
    else:
        alpha = arm.link(np.array(control_rates(plan, case.scenario, eta.shape[1]))) + 0 * eta
    sizes = planned.size + 0 * design.sizes
    if not has_fixed_controls(plan):
        sizes[:-1] = in_proportion(arm, planned.size, design.baskets.size, design.sizes[:-1])
    so_far = (planned.outcome, planned.size) if external else None
    treated = Stages.drawn(arm, rng, eta + alpha, design.sizes)
    return replace(treated, control=Stages.drawn(arm, rng, alpha, sizes, so_far))
