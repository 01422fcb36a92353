"""Designs written briefly, and their answers by plain sums that share no code with the package."""

from collections import Counter

import numpy as np
from scipy import special, stats

THETA = np.linspace(-14, 12, 1301)
RATE = special.expit(THETA)
MU = np.linspace(-9, 7, 161)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(40)
TAU_RANGE = (0.3, 1.5)
TAU = np.interp(_NODES, [-1, 1], TAU_RANGE)
MODEL = {
    "structure": "exchangeable",
    "priors": {
        "mu": {"dist": "normal", "mean": -1, "sd": 1.5},
        "tau": {"dist": "uniform", "lower": TAU_RANGE[0], "upper": TAU_RANGE[1]},
    },
}
GIVEN = 0.02 * stats.norm.pdf(THETA, MU[:, None, None], TAU[:, None]).reshape(-1, len(THETA))
"""One row a value of (mu, tau)."""
PRIOR = np.outer(stats.norm.pdf(MU, -1, 1.5), _WEIGHTS).ravel()


def by_count(size, *looks):
    return {"size": size, "looks": [{"size": n, "futility": {"responders": r}} for n, r in looks]}


def outcomes(bounds, size):
    """{(responders, patients): orders of patients} in stage-wise order, one patient at a time."""
    going_on, ended, stops = Counter({0: 1}), [], {n: (low, high) for n, low, high in bounds}
    for n in range(1, size + 1):
        going_on += Counter({y + 1: count for y, count in going_on.items()})
        low, high = stops.get(n, (-1, n + 1))
        for y in [y for y in going_on if n == size or not low < y < high]:
            side = 0 if n == size else -1 if y <= low else 1
            ended.append(((side, -side * n, y), (y, n), going_on.pop(y)))
    return {outcome: count for _, outcome, count in sorted(ended)}


def shared(rows):
    weights = PRIOR * np.prod([GIVEN @ stats.binom.pmf(y, n, RATE) for y, n in rows], axis=0)
    return weights / weights.sum()


def given_rate(ends):
    return np.array([c * RATE**y * (1 - RATE) ** (n - y) for (y, n), c in ends.items()])


def posterior(own, others):
    weights = (shared(others) @ GIVEN) * stats.binom.pmf(*own, RATE)
    return weights / weights.sum()


def chance(own, others, threshold):
    weights = posterior(own, others)
    return 1 - np.interp(special.logit(threshold), THETA, weights.cumsum() - weights / 2)


def check(own, others, ends):
    """The fields of a held-out check, then its interval's ends with their sizes."""
    weights, table, order = shared(others), given_rate(ends), list(ends)
    chances, counts, k = table @ (weights @ GIVEN), np.array(order)[:, 0], order.index(own)
    mean, by_point = counts @ chances, GIVEN @ (counts @ table)
    square = weights @ GIVEN @ (counts @ table) ** 2
    fields = {
        "log_score": np.log(chances[k]),
        "p_lower": chances[: k + 1].sum(),
        "p_upper": chances[k:].sum(),
        "mean": mean,
        "variance_sampling": counts**2 @ chances - square,
        "variance_between": square - weights @ by_point**2,
        "variance_shared": weights @ by_point**2 - mean**2,
    }
    return fields, [order[k] for k in np.searchsorted(chances.cumsum(), [0.025, 0.5, 0.975])]
