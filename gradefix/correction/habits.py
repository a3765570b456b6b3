"""Each grader's habits, by empirical Bayes on ``grade = offset + gain * quality + noise``.

The method is ours. A grader is always judged against the *other* graders of the same objects, so that a
heavy grader cannot confirm themself, and differs from the pool only as far as the data show that graders do.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx

from .network import Network
from .offsets import TINY, fit_offsets, offset_model, rounding_noise

ROUNDS = 3
WIDEST_GAINS = 0.3  # the prior's standard deviation at most; a grader with many grades can go further
WIDEST_NOISE = 0.25  # the same, for the logarithm of a grader's standard deviation
LEAST_GAIN = 0.05
COMMON_NOISE = (
    0.25  # added to every grader's relative variance, since agreeing is not the same as being right
)
OUTLYING = 1.5  # standard deviations, past which a grade stops moving its grader's offset


@dataclass(frozen=True)
class Habits:
    """The estimates, in the units of the grades given. A ``_doubt`` or ``_spread`` is a variance.

    A doubt belongs to one grader's estimate. A spread is that of the pool of graders, or of the qualities
    that one grader sees. ``left`` is the noise's degrees of freedom.
    """

    offset: np.ndarray
    offset_doubt: np.ndarray
    offset_spread: float
    gain: np.ndarray
    gain_doubt: np.ndarray
    gain_spread: float
    noise: np.ndarray
    quality: np.ndarray
    quality_spread: float
    left: float


def learn(network: Network, grades: np.ndarray) -> Habits:
    """Estimate the habits from standardised grades whose mean in each group is zero."""
    j, size = network.grader, len(network.graders)
    fit, spread, pooled = offset_model(network, grades)
    own = grades - network.grader_mean(grades)[j]
    variety = max(own @ own / max(len(grades) - size, 1) - pooled, 0.1 * pooled)
    gain, gain_doubt, gain_spread, relative = np.ones(size), np.zeros(size), 0.0, np.ones(size)
    ends, rounding = _ends(network), rounding_noise(grades)

    def habits() -> Habits:
        doubt = 1 / (fit.information + 1 / spread)
        noise = pooled * relative
        return Habits(
            fit.offset, doubt, spread, gain, gain_doubt, gain_spread, noise, fit.quality, variety, fit.left
        )

    for _ in range(ROUNDS if fit.left >= 3 and pooled > 10 * TINY else 0):
        evidence = _against_others(network, grades, habits(), ends)
        typical, gain, gain_doubt, gain_spread = _gains(network, evidence, np.log(relative))
        relative = _noises(network, evidence, typical - 1 + gain, gain, relative, pooled)

        precision, gains = network.weight / (pooled * relative + gain_doubt * variety)[j], gain[j]
        residual = grades - fit.offset[j] - gains * fit.quality[network.object]
        reach = OUTLYING * np.sqrt((1 - 1 / network.panel)[network.object] / precision)
        fit = fit_offsets(
            network, grades - residual + residual.clip(-reach, reach), precision, gains, spread, fit.offset
        )
        residual = grades - fit.offset[j] - gains * fit.quality[network.object]
        pooled = max((pooled * precision @ residual**2 + rounding) / max(fit.left, 1), 1e-8 * spread, TINY)
    return habits()


@dataclass(frozen=True)
class _Evidence:
    """For each grade: itself and the other graders' view of its object, both net of the grader's level."""

    grade: np.ndarray
    others: np.ndarray
    others_doubt: np.ndarray
    precision: np.ndarray
    freedom: np.ndarray


def _ends(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """Which grades are at an end of the scale, and -1 or 1 for the end."""
    at = np.flatnonzero((network.score == network.scale[0]) | (network.score == network.scale[1]))
    return at, np.where(network.score[at] == network.scale[0], -1.0, 1.0)


def _against_others(
    network: Network, grades: np.ndarray, habits: Habits, ends: tuple[np.ndarray, np.ndarray]
) -> _Evidence:
    j, i, variety = network.grader, network.object, habits.quality_spread
    gain, offset = habits.gain[j], habits.offset[j]
    loading = (
        network.weight * (habits.gain / (habits.noise + habits.gain_doubt * variety + habits.offset_doubt))[j]
    )
    weight, vote = loading * gain, loading * (grades - offset)
    weight, vote = np.maximum(network.by_object(weight)[i] - weight, 0), network.by_object(vote)[i] - vote

    # The others' view leans towards the level of this grader's own objects, not of all objects.
    doubt = 1 / (weight + 1 / variety)
    level = network.by_grader(vote * doubt) / (network.by_grader(weight * doubt) + 1e-9)
    others = (vote + (level / variety)[j]) * doubt
    precision = 1 / (habits.noise[j] / network.weight + gain**2 * doubt)

    # A grade at an end of the scale is censored: take the mean of what it would have been beyond it.
    at, side = ends
    expected, deviation = offset[at] + gain[at] * others[at], precision[at] ** -0.5
    mills = np.sqrt(2 / np.pi) / erfcx(side * (grades[at] - expected) / deviation / np.sqrt(2))
    grades = grades.copy()
    grades[at] = expected + side * deviation * mills

    total = network.by_grader(precision) + 1 / habits.offset_spread
    grades -= (network.by_grader(precision * grades) / total)[j]
    others -= (network.by_grader(precision * others) / total)[j]
    return _Evidence(grades, others, doubt, precision, np.maximum(1 - precision / total[j], 1e-9))


def _gains(
    network: Network, evidence: _Evidence, noisiness: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray, float]:
    """The pool's regression on the others' view, each grader's gain and its doubt, and the gains' spread.

    Noise predicts gain, in a direction that the data decide: up where some graders magnify everything,
    and down where some are careless.
    """
    leverage = evidence.precision * evidence.others
    information, support = leverage * evidence.others, leverage * evidence.grade
    known, found = network.by_grader(information) + TINY, network.by_grader(support)
    trust = 1 / (1 + WIDEST_GAINS**2 * known)
    centred = noisiness - np.average(noisiness, weights=trust * known)
    certainty = trust * known @ centred**2 + TINY
    trend = trust * found @ centred / certainty
    expected = centred * trend**3 / (trend**2 + 1 / certainty)
    support -= expected[network.grader] * information
    typical, departure, doubt, spread = _credibility(network, support, information, 1.0, WIDEST_GAINS)
    return typical, np.maximum(1 + expected + departure, LEAST_GAIN), doubt, spread


def _noises(
    network: Network,
    evidence: _Evidence,
    fitted: np.ndarray,
    gain: np.ndarray,
    relative: np.ndarray,
    pooled: float,
) -> np.ndarray:
    """Each grader's variance relative to the pool's: one scoring step on absolute residuals."""
    j = network.grader
    noise = (pooled * relative)[j] / network.weight
    variance = noise + (gain**2)[j] * evidence.others_doubt
    size = np.abs(evidence.grade - fitted[j] * evidence.others) / np.sqrt(variance * evidence.freedom)
    size /= np.average(size, weights=evidence.freedom) + TINY
    share = noise / variance
    information = share**2 * evidence.freedom
    support = share * evidence.freedom * (size - 1) + information * (np.log(relative) / 2)[j]
    variances = np.exp(
        2 * _credibility(network, support, information, np.pi / 2 - 1, WIDEST_NOISE)[1].clip(-3, 3)
    )
    return (variances / np.average(variances, weights=network.workload) + COMMON_NOISE) / (1 + COMMON_NOISE)


def _credibility(
    network: Network, support: np.ndarray, information: np.ndarray, least: float, widest: float
) -> tuple[float, np.ndarray, np.ndarray, float]:
    """Shrink each grader's ``sum(support) / sum(information)`` towards the pool's.

    Returns the pool's value, each grader's departure from it with its doubt, and the departures' spread.
    The spread comes from products of *different* grades by one grader, so heavy tails do not inflate it.
    ``least`` is the scatter that Gaussian noise would give, and ``widest`` caps the spread's square root.
    """
    known = network.by_grader(information) + TINY
    typical = support.sum() / known.sum()
    residual = support - typical * information
    found, squares, own = (network.by_grader(value) for value in (residual, residual**2, information**2))
    pairs, products = np.maximum(known**2 - own, 0), found**2 - squares
    spread, scatter = 0.0, max(squares.sum() / known.sum(), least)
    for _ in range(4):
        trust = (scatter + spread * known) ** -2
        certainty = trust @ pairs + TINY
        spread = max(trust @ products / certainty, 0)
        scatter = max(
            (squares.sum() - spread * own.sum()) / known.sum(), 0.3 * squares.sum() / known.sum(), least
        )
    spread = min(spread**3 / (spread**2 + 2 / certainty), widest**2)  # discounted by its own standard error
    doubt = spread * scatter / (scatter + spread * known)
    return typical, doubt * found / scatter, doubt, spread
