"""Ranks in which ties stay tied."""

import numpy as np


def ranked(scores: np.ndarray, width: float, *, lower_is_better: bool) -> tuple[np.ndarray, np.ndarray]:
    """The scores, with those that differ only by rounding made equal, and their ranks: 1, 2, 2, 4.

    ``width`` is that of the scale.
    """
    order = np.argsort(scores if lower_is_better else -scores)
    ordered = scores[order]
    new = np.append(True, np.abs(np.diff(ordered)) > 1e-10 * width)
    first = np.maximum.accumulate(np.arange(len(scores)) * new)
    tied, ranks = np.empty_like(scores), np.empty(len(scores), int)
    tied[order], ranks[order] = ordered[first], first + 1
    return tied, ranks
