"""Quadrature for many trials at once, on nodes that they share."""
