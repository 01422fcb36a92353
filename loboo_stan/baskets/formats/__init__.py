"""The one place where files become cells."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

from loboo_stan import limits
from loboo_stan.baskets.cells import Cells
from loboo_stan.baskets.formats import columnar, delimited, workbook
from loboo_stan.baskets.formats.grid import Request
from loboo_stan.errors import Fault, InputError
from loboo_stan.plan.data import Source
from loboo_stan.plan.mistakes import listed, quoted

_TEXT = "plain text"
_WORKBOOK = "an .xlsx workbook or another zip file"
_XPT = "a SAS transport (.xpt) file"
_SAS = "a .sas7bdat file"
_PARQUET = "a .parquet file"

_READERS: dict[str, tuple[str, Callable[[Path, Source, Request], Cells]]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), (_TEXT, delimited.read)),
    ".xlsx": (_WORKBOOK, workbook.read),
    ".xpt": (_XPT, columnar.read_xpt),
    ".sas7bdat": (_SAS, columnar.read_sas7bdat),
    ".parquet": (_PARQUET, columnar.read_parquet),
}
_SIGNATURES = {
    rb"PK\x03\x04": _WORKBOOK,
    rb"HEADER RECORD\*{7}": _XPT,
    rb"\x00{12}\xc2\xea\x81\x60": _SAS,
    rb"PAR1\x15": _PARQUET,
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file",
    rb"\xd0\xcf\x11\xe0": "an old .xls or a password-protected workbook",
    rb"\x1f\x8b": "a gzip or R data file",
    rb"%PDF": "a PDF file",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
}


def read_file(path: Path, source: Source, request: Request) -> tuple[Cells, str]:
    """The wanted columns of a file, and the file's SHA-256."""
    try:
        reader = _reader_for(path, source, request)
        cells = reader(path, source, request)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except InputError:
        raise
    except UnicodeError:
        problem = f"the text is not {source.encoding or 'UTF-8'}."
        remedy = f"Save it as UTF-8, or set {request.key}.encoding, such as cp1252 or shift_jis."
        raise InputError(Fault(problem, remedy, path.name)) from None
    except Exception as error:  # the libraries raise a dozen unrelated types on a damaged file
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        remedy = f"Copy or export it again. If its text is not UTF-8, set {request.key}.encoding."
        raise InputError(Fault(f"cannot be read: {quoted(reason)}.", remedy, path.name)) from error
    cells.decimal = source.decimal
    return cells, digest


def _reader_for(
    path: Path, source: Source, request: Request
) -> Callable[[Path, Source, Request], Cells]:
    def refusal(problem: str, remedy: str) -> InputError:
        return InputError(Fault(problem, remedy, path.name))

    if path.suffix.lower() not in _READERS:
        raise refusal(
            "is not a kind of file that can be read.", f"Save it as one of {listed(_READERS)}."
        )
    if path.stat().st_size > limits.FILE_BYTES:
        problem = f"is larger than the limit of {limits.FILE_BYTES:,} bytes."
        raise refusal(problem, "Export only the rows and columns that the plan uses.")
    expected, reader = _READERS[path.suffix.lower()]
    with path.open("rb") as file:
        start = file.read(64)
    if not start:
        raise refusal("is empty.", "Copy or export it again.")
    found = next((kind for pattern, kind in _SIGNATURES.items() if re.match(pattern, start)), _TEXT)
    if found != expected:
        problem = f"is not what its name says: it looks like {found}, not {expected}."
        raise refusal(problem, "Give it its true extension, or export it again.")
    if source.sheet is not None and expected != _WORKBOOK:
        raise refusal("has no sheets.", f"Remove {request.key}.sheet from the plan.")
    return reader
