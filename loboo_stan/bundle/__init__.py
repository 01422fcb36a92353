"""The archive of one analysis: what it holds, and writing and reading it."""

from loboo_stan.bundle.provenance import Provenance
from loboo_stan.bundle.reading import Bundle, open_bundle

__all__ = ["Bundle", "Provenance", "open_bundle"]
