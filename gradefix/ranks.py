"""Ranks that rounding cannot change, so that the order of the rows cannot either."""

import numpy as np

ROUNDING = 1e-10


def tiers(merit: np.ndarray) -> np.ndarray:
    """Number the distinct merits from 0, lowest first. Merits are of about unit size."""
    order = np.argsort(merit)
    tier = np.empty(len(merit), dtype=np.intp)
    tier[order] = np.cumsum(np.diff(merit[order], prepend=merit[order[:1]]) > ROUNDING)
    return tier


def positions(merit: np.ndarray) -> np.ndarray:
    """Each merit's place between 0 and 1. Equals share the middle of their places."""
    tier = tiers(merit)
    sizes = np.bincount(tier)
    return (np.cumsum(sizes) - sizes / 2)[tier] / len(merit)


def ranked(scores: np.ndarray, width: float, *, lower_is_better: bool) -> tuple[np.ndarray, np.ndarray]:
    """The scores with near ties made exact, and their ranks: 1, 2, 2, 4. ``width`` is that of the scale."""
    tier = tiers((scores if lower_is_better else -scores) / (width or 1))
    sizes, shared = np.bincount(tier), np.full(len(scores), np.inf)
    np.minimum.at(shared, tier, scores)
    return shared[tier], (np.cumsum(sizes) - sizes + 1)[tier]
