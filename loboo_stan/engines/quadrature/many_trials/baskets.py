"""What the baskets of many trials say by themselves, from which shared grids are laid out."""

from dataclasses import replace

import numpy as np

from loboo_stan.engines.quadrature.many_trials.trials import TrialData
from loboo_stan.folds.masking import Known, Observed
from loboo_stan.numerics.arrays import Bools, Floats, Ints, distinct_rows

MOST_PILOTS_BETWEEN = 10
DIRECTIONS = 8


def own_effects(data: TrialData) -> Floats:
    """A rough `theta` of each basket that has patients in any trial, from its own outcome. In a
    trial where it has none, it gets the others' mean."""
    known, seen = data.variant.everything.known, data.size > 0
    own = data.endpoint.own_eta(data.outcome, data.size) - known.offset
    mean = (own * seen).sum(axis=1) / np.maximum(seen.sum(axis=1), 1)
    return np.where(seen, own, mean[:, None])[:, with_patients(data)]


def with_patients(data: TrialData) -> Bools:
    seen = np.any(data.size > 0, axis=0)
    return seen if seen.any() else ~seen


def information(data: TrialData) -> Floats:
    endpoint = data.endpoint
    return endpoint.resolution(data.size, endpoint.own_eta(data.outcome, data.size))


def without_covariates(known: Known) -> Known:
    """For points whose one coefficient is the basket's centre, mu + x·beta."""
    return replace(known, design=known.design[:, :1])


def kinds(known: Known) -> tuple[Ints, Ints]:
    """Of baskets that are alike to the model, sizes and control arms aside: the first of each, and
    each one's."""
    facts = replace(known, size=np.zeros(len(known)), control=known.control[:, 2:]).facts()
    _, first, kind = np.unique(facts, axis=0, return_index=True, return_inverse=True)
    return first, kind.ravel()


def distinct_baskets(data: TrialData) -> tuple[Observed, Ints]:
    """Baskets that differ in their outcome or in what is known of them, and which each one is."""
    known = without_covariates(data.variant.everything.known)
    first, kind = kinds(known)
    control = data.known_control.reshape(data.outcome.size, known.control.shape[1])
    columns = data.size.ravel(), data.outcome.ravel(), *control.T[:2]
    ranks = (np.searchsorted(np.unique(each), each) for each in columns)
    at, row = distinct_rows(np.column_stack([np.tile(kind, len(data)), *ranks]))
    distinct = known.take(first[kind[at % len(known)]])
    distinct = replace(distinct, size=data.size.flat[at], control=control[at])
    return Observed(distinct, data.outcome.flat[at]), row.reshape(data.outcome.shape)


def pilots(data: TrialData) -> Ints:
    """The most informative trial, and those at the extremes."""
    known, own = data.variant.everything.known, own_effects(data)
    mean, sd = own.mean(axis=1), own.std(axis=1)
    lowest = [sd - mean, sd + mean, -mean, mean, -sd]
    if known.design.shape[1] > 1:
        lowest += _with_covariates(own, known.design[with_patients(data)])
    sharpness = information(data).sum(axis=1)
    # Where baskets agree, the posterior of mu is narrow, so such trials are needed all along.
    gaps = int(min(np.ptp(mean) * np.sqrt(sharpness.max()) / 4, MOST_PILOTS_BETWEEN))
    between = np.linspace(mean.min(), mean.max(), gaps + 2)[1:-1]
    lowest = [-sharpness, *lowest, *(sd + 2 * np.abs(mean - each) for each in between)]
    return np.array(list(dict.fromkeys(int(each.argmin()) for each in lowest)))


def _with_covariates(own: Floats, design: Floats) -> list[Floats]:
    """What is lowest in the trials whose fitted centres lie furthest out, in each of a ring of
    directions, and in those that do so with little scatter."""
    basis = np.linalg.qr(design)[0]
    fitted = own @ basis
    scatter = np.linalg.norm(own - fitted @ basis.T, axis=1)
    angles = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    along = [np.sin(a) * fitted[:, 0] + np.cos(a) * slope for slope in fitted.T[1:] for a in angles]
    return [*along, *(each + scatter for each in along)]
