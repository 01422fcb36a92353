"""What the checks of one bundle share."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from loboo_stan.bundle import Bundle, layout
from loboo_stan.bundle.contents import Computed
from loboo_stan.bundle.software import code_sha256
from loboo_stan.plan import PlanFile, parse_plan
from loboo_stan.workflows.kinds import kind_of


@dataclass(frozen=True)
class Caveat:
    """Something that was not checked in full. It does not fail the bundle."""

    text: str


class Review:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.kind = kind_of(bundle)
        self.same_code = bundle.provenance.software.code_sha256 == code_sha256()

    @cached_property
    def config(self) -> PlanFile:
        """Only parsed: the files that it names are never opened."""
        return parse_plan(self.bundle.read(layout.CONFIG), layout.CONFIG, Path())

    @cached_property
    def replayed(self) -> Computed:
        bundle = self.bundle
        return self.kind.replay(self.kind.plan_of(bundle), bundle.baskets, bundle.read)
