"""What the count endpoints share."""

from collections.abc import Iterator

LARGEST_COUNT = 1e12


def count_faults(role: str, value: float) -> Iterator[tuple[str, str, str]]:
    if value < 0 or value != int(value):
        yield role, f"{value:.15g} is not a count.", "Give a whole number, 0 or more."
    elif value > LARGEST_COUNT:
        yield role, f"{value:.15g} is above the limit of 1e12.", "Use the normal endpoint."
