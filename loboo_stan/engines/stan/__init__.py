"""The Stan engine: masked refits through cmdstanpy."""
