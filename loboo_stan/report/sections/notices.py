"""What a reader must see before any result: gaps in the lock, and what was noticed in the data."""

from collections.abc import Iterator

from loboo_stan.baskets import Baskets
from loboo_stan.plan.lock import LockStatus
from loboo_stan.report.document import Block, Bullets, Paragraph


def blocks(lock: LockStatus, baskets: Baskets) -> Iterator[Block]:
    if lock.warning:
        yield Paragraph(lock.warning, warning=True)
    if notes := baskets.origin.notes:
        yield Paragraph("Noted while reading the data:")
        yield Bullets(notes)
