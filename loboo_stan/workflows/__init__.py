"""Whole jobs, shared by the command line and the Python API. They hold no statistics."""
