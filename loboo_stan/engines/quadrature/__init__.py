"""The deterministic engine: trapezoid rules over the shared parameters."""
