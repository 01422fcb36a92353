"""Randomised quasi-Monte Carlo points: Korobov lattice rules with random shifts."""

from functools import lru_cache

import numpy as np

from loboo_stan.numerics.arrays import Floats

CANDIDATES = 96


def shifted_lattices(rng: np.random.Generator, count: int, dimension: int, batches: int) -> Floats:
    """Points of the unit cube, by batch. Each batch is evenly spread, yet independent of the
    others (Cranley and Patterson 1976). Only uniform numbers are asked of NumPy, as their stream
    does not change between its releases."""
    shifts = rng.random((batches, 1, dimension))
    return np.maximum((_korobov(count, dimension) + shifts) % 1, 1e-16)


@lru_cache(maxsize=256)
def _korobov(count: int, dimension: int) -> Floats:
    """Of the generators (1, a, a², ...) tried, the one with the least worst-case error P2 (Sloan
    and Joe 1994)."""
    index = np.arange(count)[:, None]
    importance = 2 * np.pi**2 / np.arange(1.0, dimension + 1)

    def points(a: int) -> Floats:
        return index * [pow(a, power, count) for power in range(dimension)] % count / count

    def worst_case_error(a: int) -> float:
        x = points(a)
        # Rounded, so that mirror images tie on every machine.
        return round(float((1 + importance * (x * x - x + 1 / 6)).prod(axis=1).mean()), 9)

    coprime = [a for a in range(1, count // 2 + 1) if np.gcd(a, count) == 1]
    return points(min(coprime[:: len(coprime) // CANDIDATES + 1], key=worst_case_error))
