"""From the plain mean to the score, review by review."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..correction.fit import Fit
from ..correction.flags import FEWEST_SHARED
from ..ids import locate
from ..text import count, listing, printable
from .doubt import one_fit


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """How one score came about. Printing it gives plain words.

    ``raw_mean``, each review's ``correction`` and ``weighting``, and ``other`` add up to ``score``.

    Attributes
    ----------
    reviews
        A row a review: ``grader``, ``score``, ``corrected``, its ``share`` of the average, and what its
        ``correction`` and its ``weighting`` added to the object's score.
    other
        What is left where the score is not an average of points, as for an anchored object. Usually 0.
    """

    object: Hashable
    raw_mean: float
    reviews: pd.DataFrame
    other: float
    score: float
    text: str

    def __repr__(self) -> str:
        return self.text


def contributions(fit: Fit, rows: slice = slice(None)) -> pd.DataFrame:
    """What each grade added to its object's plain mean, in the network's order.

    Its correction adds ``(corrected - score) / n``. Its weight adds its share beyond ``1 / n``, times its
    distance from the mean of the corrected grades.
    """
    network, outcome = fit.network, fit.outcome
    i, raw, corrected = network.object[rows], network.score[rows], outcome.corrected[rows]
    share, panel = outcome.weight[rows] / network.by_object(outcome.weight)[i], network.panel[i]
    distance = corrected - network.by_object(outcome.corrected)[i] / panel
    parts = {"correction": (corrected - raw) / panel, "weighting": (share - 1 / panel) * distance}
    return pd.DataFrame({"score": raw, "corrected": corrected, "share": share, **parts})


def other_cause(fit: Fit, place: int) -> str:
    """Why the score at this position is not the weighted average of its corrected grades."""
    if not np.isnan(fit.form.known[place]):
        return "The score was fixed in advance, which replaces the average"
    if not fit.model.maps.in_points:
        return "The average is taken on a curve that keeps the ends of the scale apart"
    return "The score is the value that the grades agree on best, and not their average"


def explain(fit: Fit, object: Hashable, *, names: bool = False) -> Explanation:
    """Explain one object's score: the plain mean, what each review's correction and weight added, the total.

    Parameters
    ----------
    names
        Name the graders. Without it the result is fit for the person who was graded: it holds no grader's
        id and no other object's, and reviews are in order of their grade.
    """
    one_fit(fit)
    network = fit.network
    place = int(locate(network.objects, [object])[0])
    rows = slice(*network.starts[place : place + 2])
    reviews = contributions(fit, rows).set_axis(network.grader[rows]).sort_values(["score", "corrected"])
    graders = reviews.index.to_numpy()
    labels = network.graders[graders] if names else [f"Reviewer {n + 1}" for n in range(len(graders))]
    reviews = reviews.reset_index(drop=True)
    reviews.insert(0, "grader", labels)

    raw_mean, score = float(fit.raw_means[place]), float(fit.scores["score"].iloc[place])
    steps = reviews[["correction", "weighting"]].to_numpy().ravel()
    other = score - raw_mean - steps.sum()
    other *= abs(other) > 1e-9 * np.ptp(network.scale)

    # Steps between rounded running totals, so that the printed figures add up too.
    digits = fit.digits
    totals = np.append(raw_mean + np.append(0, steps.cumsum()), score).round(digits)
    totals[-2] = totals[-2] if other else totals[-1]
    shown = iter(np.diff(totals))
    lines = [
        f"{object} scores {totals[-1]:z.{digits}f}.",
        "",
        _line(f"{totals[0]:z.{digits}f}", f"The plain mean of {count(len(reviews), 'grade')}"),
    ]
    for review, grader in zip(reviews.itertuples(), graders, strict=True):
        said = f"{review.grader} gave {review.score:g}, {_corrected(fit, review.score, review.corrected)}"
        lines.append(_line(f"{next(shown):+z.{digits}f}", said + _basis(fit, grader, names)))
        weighed = f"  and this grade is {review.share:.0%} of the average, where an equal share is {1 / len(reviews):.0%}"
        lines += [_line(f"{next(shown):+z.{digits}f}", weighed)] * (len(reviews) > 1)
    lines += [_line(f"{next(shown):+z.{digits}f}", other_cause(fit, place))] * bool(other)
    lines += [
        _line(f"{totals[-1]:z.{digits}f}", "The score"),
        "",
        "Each reviewer is compared with the others who graded the same work. A grade is corrected to what",
        "a typical reviewer would have given, and weighs more if its reviewer usually agrees with the others.",
    ]
    if not np.isnan(fit.form.known).all():
        lines.append("All grades were also moved to agree with some work whose scores were fixed in advance.")
    return Explanation(object, raw_mean, reviews, float(other), score, "\n".join(map(printable, lines)))


def _line(amount: str, reason: str) -> str:
    return f"{amount:>8}  {reason}"


def _corrected(fit: Fit, raw: float, corrected: float) -> str:
    change = round(corrected - raw, fit.digits) * fit.better
    if not change:
        return "which stands"
    return f"which counts as {corrected:z.{fit.digits}f}, as such a grade from them is {'harsh' if change > 0 else 'generous'}"


def _basis(fit: Fit, grader: int, names: bool) -> str:
    """A warning where a correction rests on very few objects."""
    network = fit.network
    if network.shared[grader] >= FEWEST_SHARED:
        return ""
    if not network.shared[grader]:
        return " (they shared no work with another reviewer)"
    shared = network.object[(network.grader == grader) & (network.panel > 1)[network.object]]
    basis = listing(network.objects[shared]) if names else count(len(shared), "shared piece") + " of work"
    return f" (this rests on {basis} alone)"
