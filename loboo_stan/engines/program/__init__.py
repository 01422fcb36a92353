"""Fits of a user's own Stan program, whose numbers come from its draws alone."""
