"""A small conjugate mixture that stands for an effect's distribution, as another trial's prior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from loboo_stan.endpoints.conjugate_priors import Conjugate
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.marginals import Marginal
from loboo_stan.predictions.sample_size import elir_of_conjugates
from loboo_stan.records.new_baskets import Mixture, MixtureComponent, RobustMixture

CLOSE_ENOUGH = (0.002, 0.002, 0.005, 0.008, 0.008, 0.008)
"""The distance at which one, two, ... components will do."""
GAIN = 1.1
"""A further component must cut the distance by this factor."""
LARGEST_DISTANCE = 0.05
RIDGE = 3e-4
"""Holds what the distribution leaves undecided near its start, so that the fit is repeatable."""
_ANCHORS = np.linspace(-3.6, 3.6, 25)
_PROBITS = np.linspace(-3.6, 3.6, 97)
_STEP = 1e-4


def mixture_prior(
    eta: Marginal, conjugate: Conjugate, robust_weight: float | None
) -> Mixture | None:
    """The fewest components that come close, or else the closest fit unless even that is far."""
    problem, errors = _Problem.of(eta, conjugate)
    fits: list[Floats] = []
    for count, enough in enumerate(CLOSE_ENOUGH, start=1):
        fits += map(problem.fitted, problem.starts(count))
        best = min(fits, key=lambda fit: np.abs(problem.gaps(fit)).max() * GAIN ** len(fit.T))
        if np.abs(gaps := problem.gaps(best)).max() <= max(
            enough, errors.max()
        ):  # closer would only fit the noise
            break
    if not np.abs(gaps).max() <= LARGEST_DISTANCE:
        return None
    rows = np.column_stack(problem.members(best)).tolist()
    components = [MixtureComponent(*row) for row in sorted(rows, reverse=True)]
    between_nodes = np.abs(np.diff(gaps, 2)).max() / 8
    return Mixture(
        family=conjugate.family,
        likelihood=conjugate.likelihood,
        patient_sd=conjugate.patient_sd,
        components=components,
        distance=float(np.abs(gaps).max()),
        robust=robust_mixture(conjugate, components, robust_weight),
        mcse={"distance": float(errors.max() + between_nodes)},
    )


def robust_mixture(
    conjugate: Conjugate, components: Sequence[MixtureComponent], vague_weight: float | None
) -> RobustMixture | None:
    """As in Schmidli et al. 2014, Biometrics 70:1023."""
    if vague_weight is None:
        return None
    weight, a, b = np.array([(each.weight, each.a, each.b) for each in components]).T
    mode, width = conjugate.peak(a, b)
    centre = float((weight / width) @ mode / (weight / width).sum())
    rows = np.column_stack([(1 - vague_weight) * weight, a, b])
    rows = np.vstack([rows, [vague_weight, *conjugate.vague(centre)]])
    weight, a, b = rows.T
    size = elir_of_conjugates(conjugate, weight, a, b)
    return RobustMixture([MixtureComponent(*row) for row in rows.tolist()], size)


@dataclass(frozen=True)
class _Problem:
    """Least squares on the cumulative probability. A fit has one column a component, and the rows
    log weight, mode and log width, the last two about `centre` and in `unit`s."""

    conjugate: Conjugate
    at: Floats
    exact: Floats
    centre: float
    unit: float

    @classmethod
    def of(cls, eta: Marginal, conjugate: Conjugate) -> tuple["_Problem", Floats]:
        """With the errors of its cumulative probabilities, which are nearly even in probits."""
        anchors = eta.quantile(special.ndtr(_ANCHORS))[0]
        low, centre, high = np.interp([-0.6, 0.0, 0.6], _ANCHORS, anchors).tolist()
        unit = (high - low) / 1.2
        stretched = np.interp(_PROBITS, _ANCHORS, np.arcsinh((anchors - centre) / unit))
        at = centre + unit * np.sinh(stretched)
        exact, errors = eta.cdf(at)
        return cls(conjugate, at, exact, centre, unit), errors

    def starts(self, count: int) -> list[Floats]:
        """Components side by side, for skew or modes, and inside one another, for heavy tails.
        Each leans a little, or rounding would choose between a symmetric fit's mirror images."""
        lean, slices = -0.1 * np.arange(count), 2 * count + 1
        probits = special.ndtri((np.arange(slices) + 0.5) / slices)
        places = (np.interp(probits, _PROBITS, self.at) - self.centre) / self.unit
        beside = np.stack([lean, places[1::2], np.log(np.diff(places[::2]) + 1e-3)])
        nested = np.stack([-0.7 * np.arange(count), lean, np.linspace(-0.7, 1.2, count)])
        return [beside, nested] if count > 1 else [np.zeros((3, 1))]

    def members(self, fit: Floats) -> tuple[Floats, Floats, Floats]:
        mode, width = self.centre + self.unit * fit[1], self.unit * np.exp(fit[2].clip(-30, 30))
        return special.softmax(fit[0]), *self.conjugate.with_peak(mode, width)

    def _each(self, fit: Floats) -> Floats:
        return self.conjugate.cdf(self.at[:, None], *self.members(fit)[1:])

    def gaps(self, fit: Floats) -> Floats:
        return self._each(fit) @ special.softmax(fit[0]) - self.exact

    def fitted(self, start: Floats) -> Floats:
        from scipy.optimize import least_squares

        # The tails count for more, as they decide how a prior yields to data that contradict it.
        emphasis = (self.exact * (1 - self.exact) + 0.005) ** -0.5

        def residuals(x: Floats) -> Floats:
            return np.append(emphasis * self.gaps(x.reshape(3, -1)), RIDGE * (x - start.ravel()))

        def jacobian(x: Floats) -> Floats:
            fit = x.reshape(3, -1)
            weight, each = special.softmax(fit[0]), self._each(fit)
            slopes = [each - (each @ weight)[:, None]] + [
                (self._each(fit + step) - self._each(fit - step)) / (2 * _STEP)
                for step in _STEP * np.eye(3)[1:, :, None]
            ]
            rows = emphasis[:, None] * np.hstack([weight * slope for slope in slopes])
            return np.vstack([rows, RIDGE * np.eye(len(x))])

        found = least_squares(residuals, start.ravel(), jacobian, max_nfev=200, ftol=1e-12)
        return np.reshape(found.x, (3, -1))
