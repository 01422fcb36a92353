"""Quicker imports, in a process that the package owns. A small run is mostly loading libraries."""

import gc
import sys
from importlib import import_module
from types import ModuleType

_UNUSED = {
    "scipy.special": ["numpy.f2py", "numpy.testing"],
    "cmdstanpy": ["pandas"],
    "arviz_stats.base": ["scipy.signal", "scipy.signal.windows"],
}
"""What each library loads only for features that the package never calls."""
_owned = False


class _Placeholder(ModuleType):
    """Satisfies imports and annotations. Any later use loads the real module."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        if isinstance(sys.modules.get(self.__name__), _Placeholder):
            return object
        return getattr(import_module(self.__name__), name)


def own_process() -> None:
    global _owned
    _owned = True
    gc.set_threshold(200_000)  # importing makes many objects and no garbage
    sys.modules["xarray"] = None  # type: ignore[assignment]  # cmdstanpy and ArviZ do without it


def load(library: str) -> None:
    """Without its unused modules, which can still be imported afterwards."""
    unused = [name for name in _UNUSED.get(library, []) if _owned and name not in sys.modules]
    places = []
    for name in unused:
        parent, _dot, child = name.rpartition(".")
        places.append((sys.modules, name, placeholder := _Placeholder(name)))
        if parent and parent not in unused:
            places.append((vars(import_module(parent)), child, placeholder))
    for place, key, placeholder in places:
        place[key] = placeholder
    try:
        import_module(library)
    finally:
        for place, key, _ in places:
            del place[key]
