"""Where the Stan programs and the example plans lie."""

from pathlib import Path


def shipped_folder(name: str) -> Path:
    """`stan_models` or `configs`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
