"""Engines: each turns a training set into weighted points over the shared parameters."""
