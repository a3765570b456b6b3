"""What `aggregate` returns."""

from dataclasses import dataclass

import pandas as pd

from ..text import count, listing


@dataclass(frozen=True, eq=False, repr=False)
class Aggregation:
    """Labels recovered from votes.

    Attributes
    ----------
    labels : Series by task
        The most probable label. The label that sorts first wins a tie.
    probabilities : DataFrame, tasks by labels
    tasks : DataFrame by task
        ``label``, its ``probability``, the number of ``votes``, and whether the label is ``gold``.
    workers : DataFrame by worker
        ``skill`` is the expected share of right votes, and ``chance`` is that of the same votes shuffled
        among the worker's tasks. Both leave out tasks with one voter and no gold, and are NaN if that is
        all of them. ``votes`` is a count. ``no_better_than_chance`` is set only on clear evidence.
    weights : Series by model
        Each model's share in the probabilities.
    """

    labels: pd.Series
    probabilities: pd.DataFrame
    tasks: pd.DataFrame
    workers: pd.DataFrame
    weights: pd.Series

    @property
    def model(self) -> str:
        """The models used, in words."""
        if len(self.weights) == 1:
            return self.weights.index[0]
        used = self.weights[self.weights >= 0.005].sort_values(ascending=False, kind="stable")
        return "a blend of " + listing([f"{name} ({weight:.0%})" for name, weight in used.items()])

    def least_certain(self, most: int = 10) -> pd.DataFrame:
        """The rows of ``tasks`` that most need another vote, doubtful first. Gold tasks are left out."""
        doubtful = self.tasks[~self.tasks["gold"]].drop(columns="gold")
        return doubtful.nsmallest(most, "probability")

    def __repr__(self) -> str:
        known = int(self.tasks["gold"].sum())
        return (
            f"Labelled {count(len(self.tasks), 'task')}{f' ({known:,} with gold)' if known else ''} "
            f"from {count(int(self.tasks['votes'].sum()), 'vote')} by {count(len(self.workers), 'worker')}, "
            f"in {count(self.probabilities.shape[1], 'class', 'classes')}.\nModel: {self.model}."
        )
