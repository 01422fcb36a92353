"""Leave-one-basket-out checks of Bayesian hierarchical models for basket trials.

>>> import loboo_stan
>>> loboo_stan.run("configs/vemurafenib.yaml").held_out  # doctest: +SKIP
"""

from typing import TYPE_CHECKING

from loboo_stan.version import __version__

if TYPE_CHECKING:
    from loboo_stan.api import (
        FailedFitError,
        InputError,
        LobooError,
        Result,
        SimulationResult,
        ToolchainError,
        UntrustedResultError,
        check,
        load,
        load_simulation,
        qualify,
        reproduce,
        run,
        simulate,
        verify,
        write_figures,
        write_plan,
        write_report,
        write_zip,
    )

__all__ = [
    "FailedFitError",
    "InputError",
    "LobooError",
    "Result",
    "SimulationResult",
    "ToolchainError",
    "UntrustedResultError",
    "__version__",
    "check",
    "load",
    "load_simulation",
    "qualify",
    "reproduce",
    "run",
    "simulate",
    "verify",
    "write_figures",
    "write_plan",
    "write_report",
    "write_zip",
]


def __getattr__(name: str) -> object:
    """The API loads on first use, so that `--help` does not wait for NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from loboo_stan import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
