"""Ranks that rounding cannot change, so that the order of the rows cannot either."""

import numpy as np

ROUNDING = 1e-10


def tiers(merit: np.ndarray) -> np.ndarray:
    """Number the distinct merits from 0, lowest first. Merits are of about unit size."""
    order = np.argsort(merit)
    tier = np.empty(len(merit), dtype=np.intp)
    tier[order] = np.cumsum(np.diff(merit[order], prepend=merit.min()) > ROUNDING)
    return tier


def positions(merit: np.ndarray) -> np.ndarray:
    """Each merit's place between 0 and 1. Equals share the middle of their places."""
    tier = tiers(merit)
    sizes = np.bincount(tier)
    return (np.cumsum(sizes) - sizes / 2)[tier] / len(merit)
