"""Which of a program's output is kept, and where in draws.nc it goes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from loboo_stan.engines.draws import Draws
from loboo_stan.engines.stan.netcdf import Variable, from_netcdf, to_netcdf
from loboo_stan.errors import InputError
from loboo_stan.numerics.arrays import Floats
from loboo_stan.plan.schema import Model
from loboo_stan.toolchain.users_programs import Declared, declarations, fault_at

INTEGRATED = ("theta_new_mean", "theta_new_sd")
EFFECTS = {"theta": "J"} | dict.fromkeys(("theta_new", *INTEGRATED), "H")
"""What a program gives, each with its length."""
PARAMETERS, DERIVED = "posterior", "generated_quantities"
_STATISTICS = {
    "lp": ("lp__", float),
    "energy": ("energy__", float),
    "diverging": ("divergent__", bool),
    "tree_depth": ("treedepth__", np.int8),
}
_DIMENSIONS = {"J": "basket", "H": "new_basket"}


def users_variables(draws: Draws, *groups: str) -> dict[str, Floats]:
    """In `Draws`, their names follow their group's, so that none can clash with the others."""
    names = sorted((groups.index(n.split("/")[0]), n) for n in draws.arrays if n.startswith(groups))
    return {name.split("/")[1]: draws.arrays[name] for _, name in names if "/" in name}


@dataclass(frozen=True)
class ProgramDraws:
    model: Model
    data: dict[str, Any]
    with_theta: bool
    full: bool

    @property
    def initial_values(self) -> dict[str, Any]:
        return {}

    def keeps(self, variable: str) -> bool:
        return True  # a failure in generated quantities shows in the last of them

    def monitored(self, draws: Draws) -> list[Floats]:
        """`lp` and the effects stand for any parameters that there are one of a basket."""
        own = ("lp", "theta" if self.full else "theta_new")
        arrays = [*(draws.arrays[n] for n in own), *users_variables(draws, PARAMETERS).values()]
        series = np.concatenate([each.reshape(*each.shape[:2], -1) for each in arrays], axis=2)
        series = series[..., np.isfinite(series).all(axis=(0, 1))]
        varies = np.ptp(series, axis=(0, 1)) > 0  # unlike the corner of a correlation matrix
        return [series[..., varies] if varies.any() else draws.arrays["lp"]]

    def _group(self, declared: Declared) -> str | None:
        by_basket = declared.runs_over("J")
        if declared.type not in ("int", "real") or declared.runs_over("H"):
            return None
        if declared.block == "parameters":
            return None if by_basket else PARAMETERS
        wanted = declared.block == "generated quantities" or not by_basket
        return DERIVED if self.full and wanted else None

    def from_output(self, output: dict[str, Floats]) -> Draws:
        found = {n: output[stan][..., 0].astype(kind) for n, (stan, kind) in _STATISTICS.items()}
        for name, declared in declarations(self.model).items():
            if name in EFFECTS:
                self._refuse_length(name, output[name].shape[2] if name in output else 0)
                found |= {name: output[name]} if name != "theta" or self.with_theta else {}
            elif name in output and (group := self._group(declared)):
                each, clashes = output[name], name in ("chain", "draw", *_DIMENSIONS.values())
                found[f"{group}/{name}{'_' * clashes}"] = (
                    each if declared.dimensions else each[..., 0]
                )
        return Draws(found)

    def _refuse_length(self, name: str, length: int) -> None:
        if length != self.data[count := EFFECTS[name]]:
            problem = f"`{name}` has {length} values where {count} is {self.data[count]}."
            raise InputError(fault_at(self.model, name, problem, f"Give it the length {count}."))

    def to_bytes(self, draws: Draws) -> bytes:
        labels = {"basket": self.data["_baskets"], "new_basket": self.data["_baskets_new"]}
        return to_netcdf({_place(name): each for name, each in draws.arrays.items()}, labels)

    def from_bytes(self, content: bytes, path: str, chains: int, length: int) -> Draws:
        """The file tells what the program declared, so stanc is not needed."""
        needed = [*_STATISTICS, "theta_new", *["theta"] * self.with_theta]
        stored = from_netcdf(content, path, [*map(_place, needed)], (PARAMETERS, DERIVED))
        found = {_name(place): each for place, each in stored.items()}
        if not self._is_whole(found, (chains, length)):
            raise ValueError("the draws are not those that the plan calls for")
        return Draws(found)

    def _is_whole(self, found: Mapping[str, Floats], shape: tuple[int, int]) -> bool:
        return len({name in found for name in INTEGRATED}) == 1 and all(
            (each.shape[:2] if "/" in name else each.shape)
            == (*shape, *([self.data[EFFECTS[name]]] if name in EFFECTS else []))
            for name, each in found.items()
        )


def _place(name: str) -> Variable:
    if name in EFFECTS:
        return Variable(PARAMETERS, name, _DIMENSIONS[EFFECTS[name]])
    return Variable("sample_stats", name) if name in _STATISTICS else Variable(*name.split("/"))


def _name(place: Variable) -> str:
    known = place.group == "sample_stats" or place.name in EFFECTS
    return place.name if known else f"{place.group}/{place.name}"
