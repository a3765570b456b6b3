"""The closest monotone matrix, when the orders of the workers and the tasks are known."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..norms import check_power
from .least_squares import least_squares
from .matrix import Bounds, Matrix, check_cells, take_bounds, take_matrix, take_weights

if TYPE_CHECKING:
    import cvxpy as cp

    from .program import Projection

Table: TypeAlias = ArrayLike | pd.DataFrame
Constraints = Iterable[Callable[[Any], object]]


def isotonic_fit(
    Y: Table,
    *,
    weights: Table | None = None,
    bounds: Bounds = None,
    p: float = 2,
    constraints: Constraints = (),
) -> np.ndarray | pd.DataFrame:
    """The closest matrix to ``Y`` whose columns do not decrease.

    It minimises ``sum(weights * abs(M - Y) ** p)`` over the observed cells.

    Parameters
    ----------
    Y : array or DataFrame
        One row a worker, weakest first, and one column a task. NaN marks an unseen cell.
    weights : array or DataFrame, optional
        One a cell, 0 or more. One row or one column is repeated. A DataFrame is matched by its labels.
    bounds : (low, high), optional
        The range of the fit. None leaves a side open.
    p : float
        The norm, from 1 to infinity. At infinity, weights only say which cells count.
    constraints : list of functions
        Each takes the fitted matrix, a CVXPY expression indexed by the labels of ``Y``, and returns one or
        more comparisons: ``lambda m: m["ann", "q1"] >= 0.5``.

    Returns
    -------
    array or DataFrame
        Like ``Y``. An unseen cell lies midway between the least and the most that the order allows.

    Raises
    ------
    InputError, TooLargeError, NonConvexError, InfeasibleError, SolverError

    Examples
    --------
    >>> isotonic_fit([[1, 0], [0, float("nan")], [1, 1]]).tolist()
    [[0.5, 0.0], [0.5, 0.5], [1.0, 1.0]]
    """
    return _fit("isotonic", Y, weights, bounds, p, constraints)


def bi_isotonic_fit(
    Y: Table,
    *,
    weights: Table | None = None,
    bounds: Bounds = None,
    p: float = 2,
    constraints: Constraints = (),
) -> np.ndarray | pd.DataFrame:
    """The closest matrix to ``Y`` whose rows and columns do not decrease.

    The columns of ``Y`` run from the hardest task to the easiest. All else is as in `isotonic_fit`.

    Examples
    --------
    >>> bi_isotonic_fit([[1, 0], [1, 1]]).tolist()
    [[0.5, 0.5], [1.0, 1.0]]
    """
    return _fit("bi-isotonic", Y, weights, bounds, p, constraints)


def isotonic_problem(
    Y: Table,
    *,
    weights: Table | None = None,
    bounds: Bounds = None,
    p: float = 2,
    constraints: Constraints = (),
) -> cp.Problem:
    """The unsolved CVXPY problem behind `isotonic_fit`, which takes the same arguments.

    Its variable ``problem.var_dict["fitted"]`` is the matrix, in the units of ``Y``. Its objective is the
    weighted sum of squares at ``p=2``, and otherwise the weighted p-norm.
    """
    return _problem("isotonic", Y, weights, bounds, p, constraints)


def bi_isotonic_problem(
    Y: Table,
    *,
    weights: Table | None = None,
    bounds: Bounds = None,
    p: float = 2,
    constraints: Constraints = (),
) -> cp.Problem:
    """The unsolved CVXPY problem behind `bi_isotonic_fit`. See `isotonic_problem`."""
    return _problem("bi-isotonic", Y, weights, bounds, p, constraints)


def _fit(
    model: str, Y: Table, weights: Table | None, bounds: Bounds, p: float, constraints: Constraints
) -> np.ndarray | pd.DataFrame:
    matrix = take_matrix(Y)
    check_cells(*matrix.values.shape)
    if p == 2 and not constraints:
        fit = least_squares(matrix.values, take_weights(weights, matrix), model, take_bounds(bounds))
    else:
        fit = _projection(model, matrix, weights, bounds, p, constraints, standardise=True).solve()
    return pd.DataFrame(fit, matrix.workers, matrix.tasks, copy=False) if matrix.framed else fit


def _problem(
    model: str, Y: Table, weights: Table | None, bounds: Bounds, p: float, constraints: Constraints
) -> cp.Problem:
    return _projection(
        model, take_matrix(Y), weights, bounds, p, constraints, standardise=False
    ).program.problem


def _projection(
    model: str,
    matrix: Matrix,
    weights: Table | None,
    bounds: Bounds,
    p: float,
    constraints: Constraints,
    *,
    standardise: bool,
) -> Projection:
    from .program import Projection  # CVXPY takes a second to import

    check_power(p)
    functions = list(constraints) if isinstance(constraints, Iterable) else [constraints]
    return Projection(
        matrix,
        take_weights(weights, matrix),
        model,
        take_bounds(bounds),
        p,
        functions,
        standardise=standardise,
    )
