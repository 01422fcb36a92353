"""An engine turns each training set of one model into a posterior, and keeps the evidence."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Protocol

from loboo_stan.engines.draws import Draws
from loboo_stan.engines.fit_input import fit_input, json_bytes
from loboo_stan.engines.posterior import Posterior
from loboo_stan.folds.partitions import Group
from loboo_stan.model.variants import Variant
from loboo_stan.records.diagnostics import FitDiagnostics

ALL_BY_QUADRATURE = "Quadrature made every fit, so there is no second value to set beside its own."


@dataclass(frozen=True)
class Fit:
    """One fit, good or bad."""

    diagnostics: FitDiagnostics
    input: Callable[[], dict[str, Any]]
    posterior: Posterior | None
    evidence: Callable[[], dict[str, bytes]] = dict
    """The files of its nodes, or its draws."""
    draws: Draws | None = None
    """Stan's own, if it sampled cleanly."""
    command: list[str] | None = None
    """The arguments with which plain CmdStan repeats its last try."""

    @classmethod
    def of(
        cls, engine: "Engine", group: Group, posterior: Posterior | None, *problems: str
    ) -> "Fit":
        variant = engine.variant
        diagnostics = FitDiagnostics(
            fit=variant.path(group),
            held_out=[variant.labels[row] for row in group.rows],
            fitted_by=engine.name,
            stand_in_reason=None,
            tries=[],
            nodes=None if posterior is None else len(posterior.points),
            error=None if posterior is None else posterior.log_evidence.error,
            problems=list(problems),
        )
        return cls(diagnostics, partial(fit_input, variant, group), posterior)

    def files(self) -> dict[str, bytes]:
        """Its folder in the bundle."""
        record = asdict(self.diagnostics) | ({"command": self.command} if self.command else {})
        texts = {"input.json": json_bytes(self.input()), "diagnostics.json": json_bytes(record)}
        return texts | self.evidence()


Pending = Callable[[], Fit]
"""Waits for a fit, or makes it."""


class Engine(Protocol):
    name: str
    variant: Variant

    def start(self, group: Group) -> Pending:
        """The fit without these baskets."""

    @property
    def second_opinion(self) -> "Engine | str | None":
        """Another engine against which this one is cross-checked, or why that one cannot fit the
        model. None if this one is not cross-checked."""

    def release(self) -> None:
        """Frees what the model's fits share."""
