"""Stan's own draws of one fit, under the names that a bundle gives them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loboo_stan.model.points import Points
from loboo_stan.numerics.weights import Weights


@dataclass(frozen=True)
class Draws:
    arrays: dict[str, NDArray[Any]]
    """Each runs over chains, then draws."""

    def __getitem__(self, name: str) -> NDArray[Any]:
        """With the chains laid end to end."""
        array = self.arrays[name]
        return array.reshape(array.shape[0] * array.shape[1], *array.shape[2:])

    @property
    def weights(self) -> Weights:
        return Weights.of_chains(self.arrays["lp"].size)

    @property
    def points(self) -> Points:
        """Of a model that has shared parameters."""
        coefficients = [self[name] for name in ("mu", "beta") if name in self.arrays]
        return Points(self["tau"], np.column_stack(coefficients))
