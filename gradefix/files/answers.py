"""Read how well each worker did on each task."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import TooLargeError
from ..text import count
from .cells import Levels
from .formats import Source
from .reader import read_entries
from .request import Request

MOST_CELLS = 100_000_000
RIGHT_OR_WRONG = [{"false": 0, "true": 1}, {"incorrect": 0, "correct": 1}, {"wrong": 0, "right": 1}]


def read_answers(
    path: Source,
    *,
    worker: str | Sequence[str] | None = None,
    task: str | Sequence[str] | None = None,
    score: str | None = None,
    levels: Levels | None = None,
    wide: bool = False,
    sheet: str | Sequence[str] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read numbers by worker and task, given as one row an answer or as one row a worker.

    Parameters
    ----------
    path, levels, wide, sheet, decimal, encoding
        As in `read_grades`. True and false, or right and wrong, are 1 and 0.
    worker, task, score : str, optional
        The columns to use. By default they are recognised by name. A list of columns makes one id.

    Returns
    -------
    DataFrame
        Workers by tasks, both in the file's order, with NaN where there is no answer. Repeated answers are
        averaged. ``attrs["account"]`` tells how the file was read.

    Raises
    ------
    InputError
        If the file is ambiguous, a cell is not a number, or the matrix would be too large to hold.
    """
    named = {"worker": worker, "task": task, "score": score}
    request = Request(
        "worker", "task", "score", "worker", named, wide, levels, decimal, RIGHT_OR_WRONG, keep_blanks=True
    )
    answers = read_entries(path, request, "answer", sheet=sheet, encoding=encoding)
    (rows, workers), (columns, tasks) = pd.factorize(answers.worker), pd.factorize(answers.task)
    if len(workers) * len(tasks) > MOST_CELLS:
        raise TooLargeError(
            f"{count(len(workers), 'worker')} by {count(len(tasks), 'task')} is over {MOST_CELLS:,} cells. "
            "Keep the workers and tasks with the most answers, or split the file."
        )
    means = answers.score.groupby(rows * len(tasks) + columns, sort=False).mean().dropna()
    matrix = np.full((len(workers), len(tasks)), np.nan)
    matrix.flat[means.index] = means.to_numpy()
    table = pd.DataFrame(matrix, workers.rename("worker"), tasks.rename("task"), copy=False)
    account = answers.attrs["account"]
    if repeats := int(answers.score.count()) - len(means):
        account = account._replace(
            notes=(*account.notes, f"Averaged in {count(repeats, 'repeated answer')}.")
        )
    table.attrs["account"] = account
    return table
