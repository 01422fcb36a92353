"""Analyses whose answers are known exactly, or were published with other software."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from loboo_stan.endpoints import ENDPOINTS, WITH_CONTROL_ARM


@dataclass(frozen=True)
class Answer:
    place: str
    """A path into a model's results.json, such as `baskets.3.sd`."""
    expected: float
    tolerance: float
    stan_tolerance: float = 0
    """For an exact answer, whose own tolerance leaves no room for Monte Carlo error."""


@dataclass(frozen=True)
class Case:
    name: str
    source: str
    endpoint: str
    outcomes: list[float]
    sizes: list[float]
    model: dict[str, Any]
    answers: list[Answer]
    control: tuple[list[float], ...] = ()
    """The control arms' outcomes and sizes."""

    def plan(self, **computation: object) -> dict[str, Any]:
        endpoint = (WITH_CONTROL_ARM if self.control else ENDPOINTS)[self.endpoint]
        rows = zip("ABCDEFGHIJ", self.outcomes, self.sizes, *self.control, strict=False)
        header = ["basket", endpoint.outcome_role, endpoint.size_role, *endpoint.control_roles]
        # Where only the full fit is looked at, two folds are quicker than one a basket.
        full_fit_only = {answer.place.split(".")[0] for answer in self.answers} == {"full_fit"}
        return {
            "holdout": {"scheme": "kfold", "folds": 2} if full_fit_only else {},
            "endpoint": {"type": self.endpoint},
            "data": {"rows": [header, *map(list, rows)]},
            "models": {"primary": {"structure": "exchangeable"} | self.model},
            "computation": computation,
        }


def _normal(mean: float, sd: float) -> dict[str, object]:
    return {"dist": "normal", "mean": mean, "sd": sd}


def _each(place: str, values: list[float], *tolerances: float) -> Iterator[Answer]:
    return (Answer(place.format(i), value, *tolerances) for i, value in enumerate(values))


WORKED_EXAMPLE = Case(
    "Four baskets with tau fixed",
    "Closed form. With D held out, mu has mean 0.1176 and variance 0.2941.",
    "normal",
    [0.2, -0.1, 0.4, 2.2],
    [1, 1, 1, 1],
    {"priors": {"mu": _normal(0, 1), "tau_squared": {"dist": "fixed", "value": 0.25}}},
    [
        Answer("baskets.3.mean", 0.1176, 1e-4, 0.04),
        Answer("baskets.3.variance_sampling", 1, 1e-4),
        Answer("baskets.3.variance_between", 0.25, 1e-4),
        Answer("baskets.3.variance_shared", 0.2941, 1e-4, 0.03),
        Answer("baskets.3.sd", 1.243, 5e-4, 0.012),
        Answer("baskets.3.discrepancy", 1.676, 5e-4, 0.035),
        Answer("baskets.3.tail_probability", 0.0938, 1e-4, 0.007),
        Answer("baskets.3.lower", -2.318, 5e-4, 0.05),
        Answer("baskets.3.upper", 2.553, 5e-4, 0.05),
    ],
)

EIGHT_SCHOOLS = Case(
    "Eight schools",
    "Data: Rubin 1981, J Educ Stat 6:377. Answers: the reference posterior "
    "eight_schools_noncentered of stan-dev/posteriordb.",
    "normal",
    [28, 8, -3, 7, -1, 1, 18, 12],
    [15, 10, 16, 11, 9, 11, 10, 18],
    {"priors": {"mu": _normal(0, 5), "tau": {"dist": "half_cauchy", "scale": 5}}},
    [
        Answer("full_fit.mu.mean", 4.411, 0.15),
        Answer("full_fit.mu.sd", 3.309, 0.15),
        Answer("full_fit.tau.mean", 3.602, 0.15),
        Answer("full_fit.tau.sd", 3.198, 0.3),
        *_each(
            "full_fit.theta.{}.mean", [6.151, 4.940, 3.906, 4.796, 3.614, 4.051, 6.317, 4.884], 0.3
        ),
    ],
)

SPONDYLITIS = Case(
    "Ankylosing spondylitis",
    "Data: Baeten et al. 2013, Lancet 382:1705. Answers: the introduction to RBesT 1.9-0.",
    "binomial",
    [23, 12, 19, 9, 39, 6, 9, 10],
    [107, 44, 51, 39, 139, 20, 78, 35],
    {"priors": {"mu": _normal(0, 2), "tau": {"dist": "half_normal", "scale": 1}}},
    [
        Answer("full_fit.tau.mean", 0.387, 0.02),
        Answer("full_fit.tau.sd", 0.215, 0.015),
        Answer("full_fit.new_effect.mean", 0.255, 0.008),
        Answer("full_fit.new_effect.sd", 0.0864, 0.006),
        Answer("full_fit.new_effect.lower", 0.106, 0.015),
        Answer("full_fit.new_effect.median", 0.247, 0.008),
        Answer("full_fit.new_effect.upper", 0.461, 0.03),
    ],
)

SARCOMA = Case(
    "Imatinib in sarcoma, EXNEX",
    "Data: Chugh et al. 2009, J Clin Oncol 27:3148. Answers: bhmbasket's article reproduceExNex, "
    "after Neuenschwander et al. 2016, Pharm Stat 15:123.",
    "binomial",
    [2, 0, 1, 6, 7, 3, 5, 1, 0, 3],
    [15, 13, 12, 28, 29, 29, 26, 5, 2, 20],
    {
        "structure": "exnex",
        "exchangeable_weight": 0.5,
        "priors": {
            "mu": _normal(-1.735, 2.617),
            "tau": {"dist": "half_normal", "scale": 1},
            "nonexchangeable": _normal(-1.734, 2.795),
        },
    },
    [
        *_each(
            "full_fit.effects.{}.mean",
            [0.1508, 0.0529, 0.1270, 0.1885, 0.2051, 0.1314, 0.1767, 0.1786, 0.1302, 0.1573],
            0.006,
        )
    ],
)

EVENT_RATES = Case(
    "Four event rates with tau fixed",
    "Made-up data. Answers: sums over a grid of 3,001 values each of mu and theta on [-9, 6].",
    "poisson",
    [2, 5, 9, 0],
    [10, 12, 15, 8],
    {"priors": {"mu": _normal(-1, 1), "tau": {"dist": "fixed", "value": 0.5}}},
    [*_each("baskets.{}.log_score", [-1.81754, -2.39284, -3.64844, -2.38024], 1e-4, 0.04)],
)

REJECTIONS = Case(
    "Liver transplants, two arms",
    "Data: Crins et al. 2014, Pediatr Transplant 18:839. Answers: a separate quadrature, which "
    "JAGS confirms to two decimals.",
    "binomial",
    [14, 16, 3, 9, 4, 0],
    [61, 28, 18, 54, 36, 50],
    {
        "priors": {
            "mu": _normal(0, 2.82),
            "tau": {"dist": "half_normal", "scale": 0.5},
            "control": _normal(0, 10),
        }
    },
    [
        Answer("full_fit.mu.mean", -1.67084, 1e-4, 0.01),
        Answer("full_fit.tau.mean", 0.39645, 1e-4, 0.01),
    ],
    ([15, 19, 8, 29, 11, 3], [20, 28, 12, 54, 36, 34]),
)

_ON_GRIDS = "Made-up data. Answers: sums over dense grids of every parameter."
_BOUNDED_TAU = {"mu": _normal(0, 1), "tau": {"dist": "uniform", "lower": 0.35, "upper": 1.1}}

RATE_RATIOS = Case(
    "Four event rates, two arms",
    _ON_GRIDS,
    "poisson",
    [9, 0, 21, 4],
    [6.5, 3, 5, 8],
    {"priors": _BOUNDED_TAU | {"control": _normal(0, 1.5)}},
    [*_each("baskets.{}.log_score", [-3.34421, -2.13694, -4.24303, -2.55301], 1e-4, 0.01)],
    ([4, 3, 40, 1], [6, 4, 20, 3]),
)

SURVIVAL_TIMES = Case(
    "Four times at risk, one with no event",
    _ON_GRIDS,
    "time_to_event",
    [6.5, 3, 5, 8],
    [9, 0, 21, 4],
    {"priors": _BOUNDED_TAU},
    [*_each("baskets.{}.log_score", [-2.91081, -2.43215, -4.57234, -3.55812], 1e-4, 0.01)],
)

SMALL_TRIAL = Case(
    "Three baskets",
    "Made-up data, for the leak and repeatability checks.",
    "binomial",
    [8, 1, 6],
    [19, 26, 14],
    SPONDYLITIS.model,
    [],
)

CASES = (
    WORKED_EXAMPLE,
    EIGHT_SCHOOLS,
    SPONDYLITIS,
    SARCOMA,
    EVENT_RATES,
    REJECTIONS,
    RATE_RATIOS,
    SURVIVAL_TIMES,
)
