"""The observed cells alone, from a matrix or a long table, so that a sparse crowd stays small."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError, TooLargeError
from ..ids import encode
from ..labels.intake import ByKey, take_votes
from ..text import listing
from .matrix import numbers, take_matrix

MOST_ANSWERS = 50_000_000


@dataclass(frozen=True, eq=False)
class Answers:
    """One ``score`` a cell. ``worker`` and ``task`` hold its position in ``workers`` and ``tasks``."""

    worker: np.ndarray
    task: np.ndarray
    score: np.ndarray
    workers: pd.Index
    tasks: pd.Index

    @property
    def shape(self) -> tuple[int, int]:
        """Workers by tasks."""
        return len(self.workers), len(self.tasks)

    @cached_property
    def workload(self) -> np.ndarray:
        """Each worker's number of answers."""
        return np.bincount(self.worker, minlength=len(self.workers))

    @cached_property
    def turnout(self) -> np.ndarray:
        """Each task's number of answers."""
        return np.bincount(self.task, minlength=len(self.tasks))

    @cached_property
    def seen(self) -> sparse.csr_array:
        """Workers by tasks: 1 where there is an answer."""
        return self.matrix(np.ones(len(self.score)))

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Workers by tasks, from one value an answer."""
        return sparse.csr_array((values, (self.worker, self.task)), shape=self.shape)

    def by_worker(self, values: np.ndarray) -> np.ndarray:
        """Each worker's total of one value an answer."""
        return np.bincount(self.worker, values, len(self.workers))

    def by_task(self, values: np.ndarray) -> np.ndarray:
        """Each task's total of one value an answer."""
        return np.bincount(self.task, values, len(self.tasks))

    def transposed(self) -> "Answers":
        """Workers and tasks change places."""
        return Answers(self.task, self.worker, self.score, self.tasks, self.workers)

    def pooled(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Dense means (NaN if unseen) and counts, with each worker sent to a row, each task to a column."""
        shape = rows.max() + 1, columns.max() + 1
        cell = np.ravel_multi_index((rows[self.worker], columns[self.task]), shape)
        counts = np.bincount(cell, minlength=np.prod(shape)).reshape(shape)
        totals = np.bincount(cell, self.score, counts.size).reshape(shape)
        return totals / np.where(counts, counts, np.nan), counts


def take_answers(data: Any, gold: ByKey | None) -> Answers:
    """The answers in a matrix, a long table of scores, or a long table of votes with the right answers."""
    if gold is not None:
        return _marked(data, gold)
    if isinstance(data, pd.DataFrame) and {"worker", "task"} <= set(data.columns):
        return _scored(data)
    matrix = take_matrix(data)
    seen = ~np.isnan(matrix.values)
    _check_size(int(seen.sum()))
    worker, task = np.nonzero(seen)
    return Answers(worker, task, matrix.values[worker, task], matrix.workers, matrix.tasks)


def _marked(table: pd.DataFrame, gold: ByKey) -> Answers:
    """1 for a right answer and 0 for a wrong one. Tasks with no known answer are left out."""
    votes = take_votes(table, gold)
    marked = votes.known[votes.task]
    if not marked.any():
        raise InputError("`gold=` holds no right answer. Give the right label of at least one task.")
    right = votes.label == votes.gold[votes.task]
    task = (np.cumsum(votes.known) - 1)[votes.task]
    return _averaged(
        votes.worker[marked], task[marked], right[marked], votes.workers, votes.tasks[votes.known]
    )


def _scored(table: pd.DataFrame) -> Answers:
    if any(list(table.columns).count(name) != 1 for name in ("worker", "task", "score")):
        raise InputError(
            "A long table needs one column each named worker, task and score, or labels with their right "
            f"answers in `gold=`. This one has {listing(table.columns, 10)}."
        )
    score = numbers(table["score"], "scores")
    (worker, workers), (task, tasks) = encode(table["worker"], "worker"), encode(table["task"], "task")
    if (nameless := (worker < 0) | (task < 0)).any():
        raise InputError(
            f"Row {listing(table.index[nameless])} lacks a worker or a task. Fill it in or drop it."
        )
    seen = ~np.isnan(score)
    return _averaged(worker[seen], task[seen], score[seen], workers, tasks)


def _averaged(
    worker: np.ndarray, task: np.ndarray, score: np.ndarray, workers: pd.Index, tasks: pd.Index
) -> Answers:
    """A worker's repeated answers to a task count once, at their mean."""
    _check_size(len(score))
    cells, cell, repeats = np.unique(worker * len(tasks) + task, return_inverse=True, return_counts=True)
    worker, task = np.divmod(cells, len(tasks))
    return Answers(worker, task, np.bincount(cell, score) / repeats, workers, tasks)


def _check_size(answers: int) -> None:
    if answers > MOST_ANSWERS:
        raise TooLargeError(
            f"{answers:,} answers are past the limit of {MOST_ANSWERS:,}. Rank on a sample of the tasks."
        )
