"""A model applied to one set of grades. Both back ends receive this, and neither restates it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..naming import as_written
from .constraints import Anchors, Constraint, Level
from .linear import Between, Squares
from .losses import Disagreement, Loss
from .penalties import Penalty
from .space import Space

Function = Callable[[Any], Any]
PINNED = "the pinned level (Level(None) frees it)"


@dataclass(frozen=True)
class Formulation:
    """Minimise the loss plus ``squares`` and ``costs``, subject to ``limits`` and ``rules``.

    Every part comes with its name. ``costs`` and ``rules`` are the user's functions. ``known`` holds the
    anchored objects' scores in points, and NaN for the rest. ``clip`` is the range, in standard units, to
    which corrected grades are cut afterwards.
    """

    space: Space
    loss: Disagreement
    squares: list[tuple[str, Squares]]
    limits: list[tuple[str, list[Between]]]
    costs: list[tuple[str, Function]]
    rules: list[tuple[str, Function]]
    known: np.ndarray
    clip: tuple[float, float]

    @cached_property
    def anchored(self) -> np.ndarray:
        """``known`` in standard units."""
        return self.space.standard(self.known, finite=True)

    def is_settled(self, limit: Between) -> bool:
        """Whether a limit is on constants and anchored scores alone, so that it moves nothing."""
        columns = limit.form.matrix.indices
        return not len(columns) or (limit.form.of == "scores" and not np.isnan(self.known[columns]).any())

    @property
    def bounds_scores(self) -> bool:
        """Whether a built-in constraint limits any score that is not anchored."""
        limits = (limit for _, group in self.limits for limit in group)
        return any(limit.form.of == "scores" and not self.is_settled(limit) for limit in limits)


@dataclass(frozen=True)
class Solution:
    """The unknowns at the optimum, and how they were found."""

    maps: np.ndarray
    scores: np.ndarray
    backend: str
    accurate: bool = True


def formulate(
    space: Space,
    loss: Loss,
    penalties: Sequence[Penalty | Function],
    constraints: Sequence[Constraint | Function],
    clip: tuple[float, float] | None,
) -> Formulation:
    """Ask each term for its part, and pin the level of each group that no term settles."""
    squares = [(repr(term), term.squares(space)) for term in penalties if isinstance(term, Penalty)]
    terms = [term for term in constraints if isinstance(term, Constraint)]
    limits = [(repr(term), term.limits(space)) for term in terms]

    if space.maps.monotone:
        limits.append((repr(space.maps), [Between(space.segments, low=0)]))
    if space.slopes_each > 1:
        later = np.flatnonzero(np.arange(len(space.segments.constant)) % space.slopes_each)
        bends = space.segments[later] - space.segments[later - 1]
        squares.append((repr(space.maps), Squares(bends, np.full(len(later), space.maps.stiffness()))))

    loose = np.ones(space.network.groups, bool)
    known = np.full(len(space.network.objects), np.nan)
    for term in terms:
        loose[term.levelled(space)] = False
        if isinstance(term, Anchors):
            known = np.fmax(known, term.known(space))
    if loose.any():
        limits.append((PINNED, [Between(Level().limits(space)[0].form[np.flatnonzero(loose)], 0, 0)]))

    low, high = space.standard(np.array(clip)) if clip else (-np.inf, np.inf)
    costs, rules = _functions(penalties, "penalties"), _functions(constraints, "constraints")
    return Formulation(space, loss.on(space), squares, limits, costs, rules, known, (low, high))


def _functions(terms: Sequence[object], place: str) -> list[tuple[str, Function]]:
    return [(as_written(term, f"{place}[{n}]"), term) for n, term in enumerate(terms) if callable(term)]
