"""The package's own processes: a simulation's workers, and a command's second one."""

import gc
import sys


def speed_up_imports() -> None:
    """For a process that the package owns."""
    gc.set_threshold(200_000)  # importing makes many objects and no garbage
    sys.modules["xarray"] = None  # type: ignore[assignment]  # cmdstanpy and ArviZ do without it
