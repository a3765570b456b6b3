"""Monotone matrices: projections when the orders are known, and ranking when they are hidden."""
