"""The figures of every object's explanation at once, for explanations.js to put into words."""

import json
import math

import numpy as np
import pandas as pd

from ..correction.fit import Fit
from ..correction.flags import FEWEST_SHARED
from ..decisions.explanation import contributions, other_cause
from ..text import printable

BASE, ZERO = 64, ord("0")


def ledger(fit: Fit, *, names: bool) -> str:
    """JSON with a column for each figure, which compresses far better than a record for each review.

    The reviews of the object at position ``i`` run from ``starts[i]`` to ``starts[i + 1]``, lowest grade
    first. Without ``names``, nothing ties a review to a grader.
    """
    network, digits = fit.network, fit.digits
    reviews = contributions(fit).assign(object=network.object, grader=network.grader)
    reviews = reviews.sort_values(["object", "score", "corrected", "share"])
    correction, weighting, other = _amounts(fit, reviews)
    shared = network.shared[reviews["grader"]]
    columns = {
        "gave": reviews["score"].round(digits + 1),
        "countsAs": reviews["corrected"].round(digits),
        "gain": fit.better * np.sign((reviews["corrected"] - reviews["score"]).round(digits)),
        "share": (100 * reviews["share"]).round(),
        "correction": correction,
        "weighting": weighting,
        "fewShared": np.where(shared < FEWEST_SHARED, shared, -1),
    }
    if names:
        columns["grader"] = np.array([*map(printable, network.graders)], object)[reviews["grader"]]
    figures = {
        "digits": digits,
        "starts": network.starts.tolist(),
        "rawMean": fit.raw_means.round(digits).tolist(),
        "score": fit.scores["score"].round(digits).tolist(),
        "other": {place: [amount, other_cause(fit, place)] for place, amount in other.items()},
        "reviews": {name: _coded(np.asarray(column)) for name, column in columns.items()},
    }
    return json.dumps(figures, separators=(",", ":"))


def _amounts(fit: Fit, reviews: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, pd.Series]:
    """What each review's correction and weight add, and the rest for each score that is not an average.

    As in ``explain``, these are steps between rounded running totals, so they add up as printed.
    """
    network, digits, score = fit.network, fit.digits, fit.scores["score"].to_numpy()
    first, last = network.starts[:-1], network.starts[1:] - 1
    added = (reviews["correction"] + reviews["weighting"]).groupby(network.object).cumsum().to_numpy()
    end = fit.raw_means[network.object] + added
    is_average = np.abs(score - end[last]) <= 1e-9 * np.ptp(network.scale)
    end[last[is_average]] = score[is_average]
    start = np.roll(end, 1)
    start[first] = fit.raw_means

    def step(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return (after.round(digits) - before.round(digits)).round(digits)

    middle = end - reviews["weighting"].to_numpy()
    return step(start, middle), step(middle, end), pd.Series(step(end[last], score))[~is_average]


def _coded(column: np.ndarray) -> dict[str, list]:
    """The distinct ``values``, and each review's position among them as one character in each of ``places``.

    The characters are digits in base 64, the most significant first. They compress better than numbers.
    """
    codes, values = pd.factorize(column, sort=True)
    powers = BASE ** np.arange(math.ceil(math.log(len(values), BASE)))[::-1]
    places = [(ZERO + codes // power % BASE).astype(np.uint8).tobytes().decode() for power in powers]
    return {"values": values.tolist(), "places": places}
