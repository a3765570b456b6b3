"""The figures of every object's explanation at once, for explanations.js to put into words."""

import json

import numpy as np

from ..correction.fit import Fit
from ..correction.flags import FEWEST_SHARED
from ..decisions.explanation import contributions, other_cause
from ..text import printable


def ledger(fit: Fit, *, names: bool) -> str:
    """JSON with a list for each figure, which compresses far better than a record for each review.

    The reviews of the object at position ``i`` run from ``starts[i]`` to ``starts[i + 1]``, lowest grade
    first. Amounts are steps between rounded running totals, as in ``explain``, so they add up as printed.
    """
    network, digits = fit.network, fit.digits
    reviews = contributions(fit).assign(object=network.object, grader=network.grader)
    reviews = reviews.sort_values(["object", "score", "corrected", "share"])
    raw_mean, score, last = fit.raw_means, fit.scores["score"].to_numpy(), network.starts[1:] - 1

    added = (reviews["correction"] + reviews["weighting"]).groupby(network.object).cumsum().to_numpy()
    weighed = raw_mean[network.object] + added
    corrected = weighed - reviews["weighting"].to_numpy()
    is_average = np.abs(score - weighed[last]) <= 1e-9 * np.ptp(network.scale)
    weighed[last[is_average]] = score[is_average]
    corrected = np.where(network.panel[network.object] > 1, corrected, weighed)
    raw_mean, score, corrected, weighed = (x.round(digits) for x in (raw_mean, score, corrected, weighed))
    before = np.roll(weighed, 1)
    before[network.starts[:-1]] = raw_mean

    shared = network.shared[reviews["grader"]]
    figures = {
        "digits": digits,
        "better": fit.better,
        "starts": network.starts.tolist(),
        "rawMean": raw_mean.tolist(),
        "score": score.tolist(),
        "other": {
            place: [round(score[place] - weighed[last[place]], digits), other_cause(fit, place)]
            for place in np.flatnonzero(~is_average).tolist()
        },
        "gave": reviews["score"].round(digits + 1).tolist(),
        "countsAs": reviews["corrected"].round(digits).tolist(),
        "direction": np.sign((reviews["corrected"] - reviews["score"]).round(digits)).astype(int).tolist(),
        "share": (100 * reviews["share"]).round().astype(int).tolist(),
        "correction": (corrected - before).round(digits).tolist(),
        "weighting": (weighed - corrected).round(digits).tolist(),
        "fewShared": np.where(shared < FEWEST_SHARED, shared, -1).tolist(),
    }
    if names:
        figures |= {"names": list(map(printable, network.graders)), "grader": reviews["grader"].tolist()}
    return json.dumps(figures, separators=(",", ":"))
