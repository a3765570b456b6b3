"""The projections as CVXPY programs: any p-norm, and the user's own constraints."""

from collections.abc import Callable, Sequence
from typing import Any

import cvxpy as cp
import numpy as np

from ..errors import InputError, TooLargeError
from ..labelled import Labelled
from ..naming import as_written
from ..norms import pnorm
from ..solver import Program, Rule, cost, own_rule, rule
from .least_squares import AXES, filled
from .matrix import Matrix

MOST_CELLS = {"isotonic": 1_000_000, "bi-isotonic": 250_000}
FIRMNESS = 1e6  # how much more a seen cell weighs while the unseen ones are placed


class Projection:
    """The program that finds the closest matrix of a model.

    With ``standardise``, the solver's variable has mean 0 and spread 1, whatever the user's units. Bounds
    and constraints are always in the user's units.
    """

    def __init__(
        self,
        matrix: Matrix,
        weights: np.ndarray,
        model: str,
        bounds: tuple[float, float],
        p: float,
        constraints: Sequence[Callable[[Any], object]],
        *,
        standardise: bool,
    ) -> None:
        self.model, self.bounds, self.seen = model, bounds, weights > 0
        self.variable = cp.Variable(weights.shape, name="fitted")
        self.centre, self.spread = 0.0, 1.0
        fitted: cp.Expression = self.variable
        if standardise:
            scores = matrix.values[self.seen]
            self.centre, self.spread = scores.mean(), scores.std() if np.ptp(scores) else 1.0
            fitted = self.centre + self.spread * self.variable
            weights = weights / weights[self.seen].mean()
        if matrix.framed:
            fitted = Labelled(fitted, matrix.workers, matrix.tasks)
        self.own_rules = [_own_rule(function, place, fitted) for place, function in enumerate(constraints)]
        self.rules = [*self._order_rules(), *self._bound_rules(), *self.own_rules]
        self.program = self._closest(matrix.values, weights, p)

    def solve(self) -> np.ndarray:
        """The fit, with unseen cells filled as in least squares, or as nearly as the constraints allow."""
        if self.seen.size > MOST_CELLS[self.model]:
            raise TooLargeError(
                f"With `p=` or `constraints=`, the {self.model} fit is limited to "
                f"{MOST_CELLS[self.model]:,} cells, and this matrix has {self.seen.size:,}. "
                "Fit a part of it, or use plain least squares."
            )
        fit = filled(self._optimum(self.program), self.seen, self.model)
        if not self.seen.all() and not self._allows(fit):
            fit = self._optimum(self._closest(fit, np.where(self.seen, FIRMNESS, 1.0), 2))
            fit = filled(fit, np.ones_like(self.seen), self.model)  # in order to the last digit
        return fit

    def _optimum(self, program: Program) -> np.ndarray:
        program.solve()
        return (self.centre + self.spread * np.asarray(self.variable.value)).clip(*self.bounds)

    def _allows(self, fit: np.ndarray) -> bool:
        self.variable.value = self._standard(fit)
        return all(part.value(1e-7 * min(self.spread, 1)) for _, parts in self.own_rules for part in parts)

    def _standard(self, values: Any) -> Any:
        return (values - self.centre) / self.spread

    def _closest(self, values: np.ndarray, weights: np.ndarray, p: float) -> Program:
        cells = np.nonzero(weights)
        misses = cp.multiply(weights[cells] ** (1 / p), self.variable[cells] - self._standard(values[cells]))
        distance = cp.sum_squares(misses) if p == 2 else pnorm(misses, p)
        return Program([cost("the distance to the scores", distance)], self.rules)

    def _order_rules(self) -> list[Rule]:
        names = "the order of the workers", "the order of the tasks"
        axes = [axis for axis in AXES[self.model] if self.variable.shape[axis] > 1]
        return [rule(names[axis], cp.diff(self.variable, axis=axis) >= 0) for axis in axes]

    def _bound_rules(self) -> list[Rule]:
        low, high = self.bounds
        sides = [self.variable >= self._standard(low)] if np.isfinite(low) else []
        sides += [self.variable <= self._standard(high)] if np.isfinite(high) else []
        return [rule(f"bounds=({low:g}, {high:g})", sides)] if sides else []


def _own_rule(function: Callable[[Any], object], place: int, fitted: cp.Expression) -> Rule:
    if not callable(function):
        raise InputError(
            f"constraints[{place}] must be a function of the fitted matrix, such as lambda m: m[0, 0] >= 0."
        )
    return own_rule(as_written(function, f"constraints[{place}]"), function, fitted)
