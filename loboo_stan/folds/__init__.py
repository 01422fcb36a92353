"""Masking: the one place where a basket is split from its outcome."""
