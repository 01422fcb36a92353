"""Leave-one-basket-out checks of Bayesian hierarchical models for basket trials."""
