"""How far known scores should move the whole scale."""

import numpy as np

from .network import Network

FEWEST_TO_STRETCH = 5


def calibrate(
    network: Network, estimate: np.ndarray, doubt: np.ndarray, known: np.ndarray, *, stretch: bool
) -> tuple[float, np.ndarray]:
    """A stretch about zero, and then a shift for each group, that carry estimates towards their known values.

    ``doubt`` is each estimate's variance, and ``known`` is NaN for most objects. A few anchors disagree with
    the graders by chance too, so each change is discounted by its own standard error, as James and Stein do.
    """
    anchored = ~np.isnan(known)
    pools = np.arange(network.groups) * (network.disconnected == "separate")
    pool = pools[network.object_group[anchored]]
    sizes = np.bincount(pool, minlength=network.groups)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(pool, values, network.groups) / np.maximum(sizes, 1)

    x, gap = estimate[anchored], (known - estimate)[anchored]
    dx, residual = x - mean(x)[pool], gap - mean(gap)[pool]
    freedom, extra = len(x) - np.count_nonzero(sizes), 0.0
    if stretch and len(x) >= FEWEST_TO_STRETCH and freedom > 2 and dx @ dx > 1e-9:
        trend = dx @ residual / (dx @ dx)
        residual, freedom = residual - trend * dx, freedom - 1
        extra = max(float(_discount(trend, 2 * residual @ residual / (freedom - 1) / (dx @ dx))), -0.9)
    scatter = (residual @ residual + doubt[anchored].mean()) / (freedom + 1)
    return 1 + extra, _discount(mean(gap - extra * x), scatter / np.maximum(sizes, 1))[pools]


def _discount(change: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return change * np.maximum(1 - variance / (change**2 + 1e-300), 0)
