"""The basket-level table that an analysis starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from loboo_stan.numerics.arrays import Floats


@dataclass(frozen=True)
class FlowStep:
    """One line of the account of how rows became counts."""

    description: str
    rows: int


@dataclass(frozen=True)
class Origin:
    """Where a table came from."""

    sha256: dict[str, str] = field(default_factory=dict)
    """Hash of each source file, by its name without folders."""
    flow: tuple[FlowStep, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ControlArms:
    """Each basket's control arm. A fold keeps it: it says nothing of the basket's effect."""

    outcome: Floats
    size: Floats


@dataclass(frozen=True)
class Baskets:
    """One validated row a basket, in the order of the plan's `baskets`, or else of the data."""

    labels: tuple[str, ...]
    outcome: Floats
    size: Floats
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    """Numeric constants, and numeric columns that the plan uses, by the plan's name for them."""
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Other constants, and the text columns of categorical covariates and `holdout.by`."""
    origin: Origin = field(default_factory=Origin)
    at_looks: Mapping[str, Floats] = field(default_factory=dict)
    """Responders at a design's looks, by column, or NaN. They are outcomes: no fold has them."""
    control: ControlArms | None = None
    descriptives: Mapping[str, Floats] = field(default_factory=dict)
    """By `descriptive_names`, with NaN where undefined. They are only shown: no fit has them."""
