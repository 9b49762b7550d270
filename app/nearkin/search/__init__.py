"""Exact nearest-neighbour search over encoded points."""
