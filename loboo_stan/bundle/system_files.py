"""The files that Finder and Explorer leave in a folder that they show, copy or zip."""

import re

_NAME = re.compile(
    r"__MACOSX/.*|(.*/)?(\.DS_Store|\._[^/]+|\.localized|Icon\r|(eh)?Thumbs\.db|desktop\.ini)",
    re.IGNORECASE,
)


def is_system_file(name: str) -> bool:
    """`name` is a path within a folder or a zip file, with forward slashes."""
    return _NAME.fullmatch(name) is not None
