"""Mistakes in a plan, and the wording that messages about input share."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import NamedTuple

from loboo_stan import limits
from loboo_stan.errors import Fault, InputError

KeyPath = tuple[str | int, ...]

# Word files cannot hold these, and a terminal would obey some of them.
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Mistake(NamedTuple):
    """A fault at a key, before its file and line are looked up."""

    path: KeyPath
    problem: str
    remedy: str


def dotted(path: KeyPath) -> str:
    """`models.primary.priors`, with list items counted from 1 as in `sizes[2]`."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part[:60]}" for part in path)
    return UNPRINTABLE.sub("?", "".join(parts).removeprefix("."))


def quoted(text: object) -> str:
    """A user's text, short and safe to print."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[object], most: int = 15) -> str:
    shown = [quoted(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def nearest(word: str, choices: Iterable[str]) -> str | None:
    by_folded = {choice.casefold(): choice for choice in islice(choices, 200)}
    close = get_close_matches(word[:60].casefold(), by_folded, n=1, cutoff=0.65)
    return by_folded[close[0]] if close else None


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The choice that was probably meant, or else all of them."""
    choices = list(choices)
    meant = nearest(word, choices)
    return f"Did you mean {quoted(meant)}?" if meant else f"Choose from {listed(choices)}."


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def refuse(faults: Sequence[Fault]) -> None:
    """Raise every fault together, in the order of the files, if there is any."""
    if not faults:
        return
    ordered = sorted(dict.fromkeys(faults), key=lambda fault: (fault.file or "", fault.line or 0))
    if len(ordered) > limits.FAULTS_SHOWN:
        rest = Fault("There are more faults than these.", "Correct these and check again.")
        ordered = [*ordered[: limits.FAULTS_SHOWN], rest]
    raise InputError(*ordered)
