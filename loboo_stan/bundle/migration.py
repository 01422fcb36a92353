"""results.json of an earlier format, in the shape of today's records. No number is changed."""

from typing import Any

Document = dict[str, Any]


def from_format_1(results: Document) -> Document:
    """For an analysis or a simulation. `format` stays 1, since it says what made the numbers."""
    if "simulation" in results:
        return results
    models = {
        name: model | {"diagnostics": [_with_engine(fit, model) for fit in model["diagnostics"]]}
        for name, model in results["models"].items()
    }
    return results | {"models": models}


def _with_engine(fit: Document, model: Document) -> Document:
    """Under Stan, only the folds of a model with no shared parameters had nodes."""
    return fit | {"fitted_by": model["engine"] if fit["nodes"] is None else "quadrature"}
