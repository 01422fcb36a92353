"""Two pages' SVG figures, held to each other with only rounding allowed for."""

import re

POSITION_ROUNDING = 0.001
"""In points. Another processor or mathematics library moves a coordinate by far less."""

_ID = re.compile(r'(?<=["#])[mp][0-9a-f]{10}(?=[")])')
_GEOMETRY = re.compile(r'(?<= )(d|x|y|width|height|transform)="([^"<>]*)"')
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_TAG = re.compile(r"<[^<>]*>")


def same_but_for_rounding(stored: str, fresh: str) -> bool:
    (old_rest, old), (new_rest, new) = _apart(stored), _apart(fresh)
    return (
        old_rest == new_rest
        and len(old) == len(new)
        and all(abs(a - b) <= POSITION_ROUNDING for a, b in zip(old, new, strict=True))
    )


def _apart(page: str) -> tuple[str, list[float]]:
    """All but the coordinates, and those. Ids are numbered: they are hashes of coordinates."""
    coordinates, ids = list[float](), dict[str, str]()

    def without_numbers(attribute: re.Match[str]) -> str:
        coordinates.extend(map(float, _NUMBER.findall(attribute[2])))
        return _NUMBER.sub("0", attribute[0])

    def plain(tag: re.Match[str]) -> str:
        numbered = _ID.sub(lambda found: ids.setdefault(found[0], f"<{len(ids)}>"), tag[0])
        return _GEOMETRY.sub(without_numbers, numbered)

    return _TAG.sub(plain, page), coordinates
