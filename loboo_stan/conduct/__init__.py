"""Carrying many trials through their looks: for `simulate`, and for an interim prediction."""
