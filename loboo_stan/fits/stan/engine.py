"""Stan fits of one model: sampled along the retry ladder, or read back from a bundle."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from loboo_stan.errors import UntrustedResultError
from loboo_stan.fits.fit import Attempt, new_basket
from loboo_stan.fits.hierarchy import Hierarchy
from loboo_stan.fits.inputs import json_bytes, model_input
from loboo_stan.fits.spread import LARGEST_LOG_TAU
from loboo_stan.fits.stan import ladder
from loboo_stan.fits.stan.diagnostics import diagnose
from loboo_stan.fits.stan.draws import Draws
from loboo_stan.fits.stan.fit import StanFit
from loboo_stan.fits.stan.sampler import Sampler, SamplerError, command
from loboo_stan.fits.stan.transport import parametrisation
from loboo_stan.folds.masking import Fold
from loboo_stan.folds.seeds import derive_seed
from loboo_stan.numerics.arrays import Floats
from loboo_stan.numerics.trapezoid import UnresolvedError
from loboo_stan.plan.schema import Computation
from loboo_stan.records.diagnostics import FitDiagnostics, SamplerTry

TOO_VAGUE = (
    "the posterior of tau reaches beyond 1e100, so no number from it can be trusted; the prior "
    "on tau is too vague for these data"
)


@dataclass(frozen=True)
class StanJob:
    """One fit. Nothing here holds a held-out outcome."""

    hierarchy: Hierarchy
    fold: Fold
    model_name: str
    training_labels: tuple[str, ...]
    computation: Computation
    path: str
    draw_effects: bool

    @property
    def rungs(self) -> list[ladder.Rung]:
        shortened = len(self.training_labels) if len(self.fold.labels) == 1 else 0
        return ladder.rungs(self.computation, shortened)

    def seed(self, attempt: int) -> int:
        return derive_seed(self.computation.seed, self.model_name, self.fold.labels, attempt)

    def stan_input(self) -> dict[str, Any]:
        training = self.fold.training
        new = new_basket(training.known).take(slice(int(not self.fold.labels)))
        return (
            model_input(self.hierarchy, training)
            | parametrisation(self.hierarchy, training)
            | {
                "draw_effects": int(self.draw_effects),
                "H": len(new),
                "new_design": new.design.tolist(),
                "new_weight": new.weight.tolist(),
                "replicates": 0,
                "new_size": [],
                "new_reference": [],
            }
        )

    def run(self, sampler: Sampler) -> Attempt:
        data = model_input(self.hierarchy, self.fold.training)
        tries: list[SamplerTry] = []
        draws, problems = None, []
        try:
            data = self.stan_input()
            for number, rung in enumerate(self.rungs):
                seed = self.seed(number)
                draws = self._kept(sampler.sample(data, self.computation.chains, rung, seed))
                tries.append(diagnose(draws, rung, seed))
                if not tries[-1].problems:
                    break
        except UnresolvedError:
            problems = [TOO_VAGUE]
        except SamplerError as error:
            problems = [str(error)]
        return self._attempt(data, tries, draws, problems)

    def read_back(self, read: Callable[[str], bytes]) -> Attempt:
        """From a bundle's files, which are untrusted."""
        from pydantic import TypeAdapter

        try:
            data = json.loads(read(f"{self.path}/input.json"))
            stored = TypeAdapter(FitDiagnostics).validate_json(
                read(f"{self.path}/diagnostics.json")
            )
            if not stored.tries:
                return self._attempt(data, [], None, stored.problems or ["it has no draws"])
            draws = Draws.from_netcdf(read(f"{self.path}/draws.nc"), f"{self.path}/draws.nc")
            last = len(stored.tries) - 1
            rung = self.rungs[last]
            self._check_draws(draws, rung)
        except (ValueError, TypeError, KeyError, IndexError, RecursionError) as error:
            raise UntrustedResultError(f"{self.path}: its files cannot be used: {error}") from error
        tries = [*stored.tries[:-1], diagnose(draws, rung, self.seed(last))]
        interrupted = tries[-1].problems and len(tries) < len(self.rungs)
        return self._attempt(data, tries, draws, stored.problems if interrupted else [])

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        """What is stored of each draw."""
        count = len(self.hierarchy.names)
        wanted: dict[str, tuple[bool, tuple[int, ...]]] = {
            "mu": (count > 0, ()),
            "beta": (count > 1, (count - 1,)),
            "coordinate": (not self.hierarchy.spread.fixed, ()),
            "theta": (self.draw_effects, (len(self.training_labels),)),
            "theta_new": (not self.fold.labels, ()),
        }
        always = dict.fromkeys(("tau", "lp", "diverging", "tree_depth"), ())
        return always | {name: shape for name, (stored, shape) in wanted.items() if stored}

    def _kept(self, output: dict[str, Floats]) -> Draws:
        found = output | {
            "lp": output["lp__"],
            "diverging": output["divergent__"].astype(bool),
            "tree_depth": output["treedepth__"].astype(np.int8),
        }
        if "coefficients" in output:
            found["mu"], found["beta"] = np.split(output["coefficients"], [1], axis=2)
        return Draws({n: found[n] if s else found[n][..., 0] for n, s in self._shapes().items()})

    def _check_draws(self, draws: Draws, rung: ladder.Rung) -> None:
        lead = self.computation.chains, rung.draws
        expected = {name: (*lead, *shape) for name, shape in self._shapes().items()}
        if {name: array.shape for name, array in draws.arrays.items()} != expected:
            raise ValueError("the draws are not those that the plan calls for")

    def _attempt(
        self,
        data: dict[str, Any],
        tries: list[SamplerTry],
        draws: Draws | None,
        problems: list[str],
    ) -> Attempt:
        if draws is not None and not problems:
            problems = self._verdict(tries, draws)
        diagnostics = FitDiagnostics(self.path, list(self.fold.labels), tries, None, None, problems)

        def files() -> dict[str, bytes]:
            record = asdict(diagnostics)
            if tries:
                rung = self.rungs[len(tries) - 1]
                record["command"] = command(self.computation.chains, rung, tries[-1].seed)
            found = {"input.json": json_bytes(data), "diagnostics.json": json_bytes(record)}
            if draws is not None:
                labels = {"basket": self.training_labels, "covariate": self.hierarchy.names[1:]}
                found["draws.nc"] = draws.to_netcdf(labels)
            return found

        fit = (
            None
            if problems or draws is None
            else StanFit(self.hierarchy, self.fold, draws, tries[-1].seed)
        )
        return Attempt(
            diagnostics, partial(model_input, self.hierarchy, self.fold.training), files, fit
        )

    def _verdict(self, tries: list[SamplerTry], draws: Draws) -> list[str]:
        if not draws.arrays["tau"].max() < np.exp(LARGEST_LOG_TAU):
            return [TOO_VAGUE]
        if not tries[-1].problems:
            return []
        found = f"after {len(tries)} tries, " + " and ".join(tries[-1].problems)
        size, outcome = self.fold.training.known.size, self.fold.training.outcome
        if self.hierarchy.endpoint.two_sided(outcome, size).sum() <= len(self.hierarchy.names):
            return [f"{found}; these baskets say little, so a vague prior is the likely cause"]
        return [f"{found}; more `computation.draws` or `warmup`, or less vague priors, may help"]
