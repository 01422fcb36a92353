"""What the checks of one bundle share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from loboo_stan.bundle import Bundle, layout
from loboo_stan.bundle.contents import Computed
from loboo_stan.bundle.software import code_sha256
from loboo_stan.version import FORMAT
from loboo_stan.workflows.kinds import kind_of


@dataclass(frozen=True)
class Caveat:
    """Something that went unchecked. Only a matching digest can then vouch for the bundle."""

    text: str


class Review:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.kind = kind_of(bundle)
        made_by = bundle.provenance.software.code_sha256
        self.same_code = made_by == code_sha256() and bundle.format == FORMAT

    @cached_property
    def replayed(self) -> Computed:
        bundle = self.bundle
        return self.kind.replay(bundle.plan, bundle.baskets, bundle.read, not self.same_code)

    def strangers(self, fit_files: set[str]) -> Iterator[str]:
        sources = {layout.STAN + path for path in self.bundle.provenance.software.stan_sha256}
        for name in sorted({*self.bundle.files} - {*layout.TOP_FILES} - sources - fit_files):
            yield f"{name} is no part of this analysis."
