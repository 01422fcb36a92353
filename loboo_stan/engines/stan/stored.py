"""Which of a Stan program's output is kept, and where in draws.nc it goes."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from loboo_stan.engines.draws import Draws
from loboo_stan.engines.stan.metric import inverse_metric
from loboo_stan.engines.stan.modes import Modes
from loboo_stan.engines.stan.netcdf import Variable, from_netcdf, to_netcdf
from loboo_stan.folds.masking import Observed
from loboo_stan.model.hierarchical import HierarchicalModel
from loboo_stan.numerics.arrays import Floats

_TYPES = {"diverging": bool, "exchangeable": bool, "tree_depth": np.int8}
_INTERPOLATION = 1e-5
"""The most by which a Student-t's interpolated log likelihood differs from the integral."""
_TIE_BREAK = 1e-9
"""ArviZ's `loo` fails on a log likelihood that does not vary, as that of a basket which borrows
nothing or has no patients."""


@dataclass(frozen=True)
class StoredDraws:
    model: HierarchicalModel
    training: Observed
    data: dict[str, Any]
    """The fit's input."""

    @cached_property
    def modes(self) -> Modes:
        return Modes.of(self.model, self.training)

    @cached_property
    def initial_values(self) -> dict[str, Any]:
        if not (structure := self.model.structure).names:
            return {}
        metric = inverse_metric(self.model, self.training, self.modes.points.tau[0], self.data["H"])
        return self.modes.initial_values(structure.tau_prior.fixed) | {"inv_metric": metric}

    def keeps(self, variable: str) -> bool:
        return any(variable == stan for stan, _ in self._kept.values())

    def monitored(self, draws: Draws) -> list[Floats]:
        """In a fold, `lp` stands for the effects, which are not stored."""
        arrays = [draws.arrays[n] for n in ("lp", "mu", "beta", "theta") if n in draws.arrays]
        if not self.model.structure.tau_prior.fixed:
            arrays.append(np.log(np.maximum(draws.arrays["tau"], 1e-300)))
        return arrays

    @cached_property
    def _kept(self) -> dict[str, tuple[str, Variable]]:
        """By the name in `Draws`: the name in Stan's output, and the place in the file."""
        structure, endpoint = self.model.structure, self.model.endpoint
        outcome, mean = endpoint.outcome_role, endpoint.mean_name
        kept = {
            "lp": ("lp__", Variable("sample_stats", "lp")),
            "energy": ("energy__", Variable("sample_stats", "energy")),
            "diverging": ("divergent__", Variable("sample_stats", "diverging")),
            "tree_depth": ("treedepth__", Variable("sample_stats", "tree_depth")),
            "theta_new": ("effect_new", Variable("posterior", "theta_new", "new_basket")),
            "outcome_new": (f"{outcome}_new", Variable("predictions", outcome, "new_basket")),
        }
        if structure.names:
            kept |= {name: (name, Variable("posterior", name)) for name in ("mu", "tau")}
        if self.data["K"]:
            kept["beta"] = "beta", Variable("posterior", "beta", "covariate")
        if self.data["full_output"]:
            each = partial(Variable, dimension="basket")
            kept |= {
                "theta": ("effect", each("posterior", "theta")),
                "mean_outcome": (mean, each("posterior", mean)),
                "outcome_rep": (f"{outcome}_rep", each("posterior_predictive", outcome)),
                "log_lik": ("log_lik", each("sample_stats", "log_lik")),
            }
            if endpoint.control_roles:
                kept["alpha"] = "control", each("posterior", "alpha")
            if structure.exnex and structure.names:
                kept["exchangeable"] = "exchangeable", each("sample_stats", "exchangeable")
        return kept

    @property
    def _labels(self) -> dict[str, list[str]]:
        keys = {"basket": "_baskets", "new_basket": "_baskets_new", "covariate": "_covariates"}
        return {dimension: self.data[key] for dimension, key in keys.items()}

    def from_output(self, output: dict[str, Floats]) -> Draws:
        found = {
            name: output[stan] if place.dimension else output[stan][..., 0]
            for name, (stan, place) in self._kept.items()
        }
        if self.model.endpoint.discrete:
            found |= {n: found[n].astype(np.int32) for n in found if n.startswith("outcome")}
        if self.model.structure.names and self.model.structure.tau_prior.zero:
            found["tau"] = np.zeros_like(found["tau"])
        return self._completed({n: a.astype(_TYPES.get(n, a.dtype)) for n, a in found.items()})

    def _completed(self, arrays: dict[str, Floats]) -> Draws:
        """PSIS needs each basket's likelihood with its own effect integrated out."""
        if not self.data["full_output"]:
            return Draws(arrays)
        if not self.model.structure.names:
            alone = self.model.log_nonexchangeable(self.training).T
            found = np.repeat(alone, arrays["lp"].size, axis=0)
        else:
            distinct, which = self.training.distinct()
            found = self.model.log_marginal(distinct, Draws(arrays).points)[which].T
        return Draws(arrays | {"log_marginal": found.reshape(arrays["log_lik"].shape)})

    def _derived(self, draws: Draws) -> dict[Variable, Floats]:
        if not self.data["full_output"]:
            return {}
        outcome, log_marginal = self.model.endpoint.outcome_role, draws.arrays["log_marginal"]
        ramp = np.linspace(0, _TIE_BREAK, draws["lp"].size).reshape(*log_marginal.shape[:2], 1)
        return {
            Variable("log_likelihood", outcome, "basket"): log_marginal - ramp,
            Variable("observed_data", outcome, "basket"): np.array(self.data[outcome]),
        }

    def to_bytes(self, draws: Draws) -> bytes:
        arrays = {place: draws.arrays[name] for name, (_, place) in self._kept.items()}
        return to_netcdf(arrays | self._derived(draws), self._labels)

    def from_bytes(self, content: bytes, path: str, chains: int, length: int) -> Draws:
        """Raises ValueError unless they are whole, and what is derived from them is right."""
        places = {name: place for name, (_, place) in self._kept.items()}
        stored = from_netcdf(content, path, list(places.values()))
        for place, array in stored.items():
            extra = () if place.dimension is None else (len(self._labels[place.dimension]),)
            if array.shape != (chains, length, *extra):
                raise ValueError("the draws are not those that the plan calls for")
        draws = self._completed({name: stored[place] for name, place in places.items()})
        derived = self._derived(draws)
        for place, array in from_netcdf(content, path, list(derived)).items():
            if not np.allclose(array, derived[place], 1e-6, _INTERPOLATION, equal_nan=True):
                raise ValueError(f"{place.group} does not follow from the data and the draws")
        return draws
