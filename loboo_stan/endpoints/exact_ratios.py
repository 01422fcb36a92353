"""A basket's own ratio between its arms, and the exact interval. A zero cell leaves an end open."""

import math

import numpy as np
from scipy import special

from loboo_stan.endpoints.binomial import Binomial


def odds_ratio(
    y: float, n: float, control_y: float, control_n: float, level: float
) -> tuple[float, float, float]:
    """The sample odds ratio, with Cornfield's (1956) interval given both margins."""
    cells = np.array([y, control_n - control_y, n - y, control_y])
    spread = 12 * math.sqrt(1 / (1 / (cells + 4)).sum()) + 30
    stride = max(spread // 2_000, 1)  # so many counts are as smooth as a density
    moved = stride * np.arange(-(spread // stride), spread // stride + 1)
    moved = moved[(moved >= -cells[:2].min()) & (moved <= cells[2:].min())]
    log_ways = -special.gammaln(cells + np.outer(moved, [1, 1, -1, -1]) + 1).sum(axis=1)
    side, ends = np.array([[-1.0], [1.0]]), np.array([[-80.0] * 2, [80.0] * 2])
    in_tail = np.clip(0.5 - (side * moved - 0.5) / stride, 0, 1)
    for _ in range(50):  # bisection, for the log of each end
        middle = ends.mean(axis=0)
        chances = special.softmax(log_ways + np.outer(middle, moved), axis=1)
        too_low = side[:, 0] * ((chances * in_tail).sum(axis=1) - (1 - level) / 2) > 0
        ends = np.where(too_low, [middle, ends[1]], [ends[0], middle])
    lower, upper = np.where(cells.reshape(2, 2).all(axis=1), np.exp(middle), [0, np.inf])
    return _ratio(cells[:2].prod(), cells[2:].prod()), lower, upper


def rate_ratio(
    y: float, n: float, control_y: float, control_n: float, level: float
) -> tuple[float, float, float]:
    """Given both arms' events, the treated arm's are binomial."""
    if not y + control_y:
        return math.nan, 0.0, math.inf
    estimate, lower, upper = (
        _ratio(share, 1 - share) * control_n / n
        for share in Binomial().unborrowed(y, y + control_y, level)
    )
    return estimate, lower, upper


def _ratio(above: float, below: float) -> float:
    return above / below if below else math.inf if above else math.nan
