"""Local Lagrange interpolation from evenly spaced nodes."""

import numpy as np

from loboo_stan.numerics.arrays import Floats, Ints

_OFFSETS = np.arange(-3, 5)
"""Of the nodes that are used, from the one below the point."""
_TO_NODES = np.linalg.inv(np.vander(_OFFSETS - 0.5, increasing=True))


def stencil(x: Floats, step: float) -> tuple[Ints, Floats]:
    """For each value, along a new last axis: its nodes, in multiples of `step`, and weights."""
    below = np.floor(x / step)
    powers = np.polynomial.polynomial.polyvander(x / step - below - 0.5, len(_OFFSETS) - 1)
    return below.astype(int)[..., None] + _OFFSETS, powers @ _TO_NODES


def on_nodes(x: Floats, masses: Floats, step: float) -> tuple[int, Floats]:
    """Moves each row of masses from `x` to consecutive nodes, keeping the averages of smooth
    functions. With them comes the first node's multiple of `step`."""
    multiples, weights = stencil(x, step)
    first = int(multiples.min())
    places = (multiples - first).ravel()
    return first, np.array(
        [np.bincount(places, (row[:, None] * weights).ravel()) for row in masses]
    )
