"""The whole of an analysis's results.json."""

from dataclasses import dataclass, field

from loboo_stan.records.diagnostics import CrossCheck, FitDiagnostics, Settings
from loboo_stan.records.held_out import (
    Approaches,
    BasketCheck,
    Coverage,
    Errors,
    ExchangeableCheck,
    GroupScore,
    KFoldSpread,
    PsisScore,
)
from loboo_stan.records.interim import Interim
from loboo_stan.records.new_baskets import NewBasket
from loboo_stan.records.posterior import FullFit
from loboo_stan.records.program import ProgramResults
from loboo_stan.records.sensitivity import SensitivityResults
from loboo_stan.records.stopping import Stopping


@dataclass(frozen=True)
class ModelResults:
    """With any `failures`, the totals are None and baskets whose fit failed are left out.
    Under `holdout.method: psis`, `psis` holds the scores and `baskets` is empty."""

    engine: str
    elpd: float | None
    elpd_se: float | None
    """Over baskets, not a numerical error."""
    lppd: float | None
    p_loo: float | None
    mcse: Errors
    coverage: Coverage | None
    baskets: list[BasketCheck]
    groups: list[GroupScore]
    full_fit: FullFit | None
    approaches: list[Approaches]
    kfold: KFoldSpread | None
    psis: list[PsisScore]
    diagnostics: list[FitDiagnostics]
    cross_check: CrossCheck | None
    failures: list[str]
    exchangeable_part: list[ExchangeableCheck] = field(default_factory=list)
    program: ProgramResults | None = None
    new_baskets: list[NewBasket] = field(default_factory=list)


@dataclass(frozen=True)
class Contribution:
    basket: str
    difference: float
    mcse: Errors


@dataclass(frozen=True)
class ModelComparison:
    """One model against the primary one. A positive difference favours this model."""

    model: str
    elpd: float
    elpd_diff: float
    se_diff: float
    stacking_weight: float
    contributions: list[Contribution]
    mcse: Errors


@dataclass(frozen=True)
class Results:
    format: int
    title: str | None
    endpoint: str
    interval: float
    tail: str
    scheme: str
    method: str
    settings: Settings
    models: dict[str, ModelResults]
    comparison: list[ModelComparison]
    sensitivity: SensitivityResults | None
    failures: list[str]
    """Every reason why the run exits 1, each naming its model and fold."""
    stopping: Stopping | None = None
    interim: Interim | None = None
