"""The layout of a SAS transport file, which the library reads past without checking."""

import mmap
from pathlib import Path

from loboo_stan.errors import Fault, InputError

_RECORD = 80
_MEMBER = b"HEADER RECORD*******MEMB"
_OBSERVATIONS = b"HEADER RECORD*******OBS"
_ROW_COUNT = slice(48, 63)
"""Where version 8 states its rows in the observations' header. Version 5 has zeros there."""


def check_whole(path: Path, row_bytes: int) -> None:
    """One data set, of whole rows, padded with spaces to a whole record."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        header = content.find(_OBSERVATIONS)
        if content.find(_MEMBER, header) >= 0:
            remedy = "Export each data set to a transport file of its own."
            raise InputError(Fault("the file holds more than one data set.", remedy, path.name))
        rows, rest = divmod(len(content) - header - _RECORD, row_bytes)
        stated = content[header : header + _RECORD][_ROW_COUNT].strip()
        if (
            len(content) % _RECORD
            or rest >= _RECORD
            or content[len(content) - rest :].strip(b" \0")
            or (stated.isdigit() and rows < int(stated))
        ):
            raise InputError(Fault("the file is cut short.", "Copy or export it again.", path.name))
