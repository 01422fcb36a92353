"""An outcome that prints, and ends a notebook's cell, as its command does."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


class Shown:
    def _repr_mimebundle_(self, **_options: object) -> dict[str, str]:
        return {"text/plain": str(self)}


def as_text(print_to: Callable[["Console"], None]) -> str:
    from rich.console import Console

    text = io.StringIO()
    print_to(Console(file=text, width=100, force_jupyter=False, color_system=None))
    return text.getvalue()
