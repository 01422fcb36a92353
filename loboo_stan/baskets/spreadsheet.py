"""Text in a CSV file that a spreadsheet will not run as a formula."""

_GUARD = "'"
_NEEDS_GUARD = ("=", "+", "-", "@", "\t", "\r", "\n", _GUARD)


def as_text(cell: str) -> str:
    """Guard a text cell. A leading apostrophe is guarded too, so that `from_text` is exact."""
    return _GUARD + cell if cell.startswith(_NEEDS_GUARD) else cell


def from_text(cell: str) -> str:
    return cell.removeprefix(_GUARD)
