"""Who graded what: a validated table in integer codes, and its groups."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from ..text import count, listing

if TYPE_CHECKING:
    import networkx as nx

Disconnected = Literal["error", "separate", "random"]
LARGE = 500  # grades, past which SciPy finds the groups: loading networkx alone costs several fits


@dataclass(frozen=True)
class Tally:
    """What became of the rows that are not grades of their own."""

    blank: int = 0
    weightless: int = 0
    repeated: int = 0
    averaged: int = 0
    disputed: tuple[Hashable, ...] = ()
    ungraded: tuple[Hashable, ...] = ()

    def sentences(self) -> list[str]:
        """One for each kind that occurred."""
        kinds = {
            f"Skipped {count(self.blank, 'row')} with a blank score.": self.blank,
            f"Skipped {count(self.weightless, 'row')} with a weight of zero.": self.weightless,
            f"Dropped {count(self.repeated, 'exact repeat')}: a grade counts once.": self.repeated,
            f"Averaged {count(self.averaged, 'differing repeat')} into the same grader's other grade "
            f"of the same object ({listing(self.disputed)}).": self.averaged,
            f"No usable grade, so no score, for {listing(self.ungraded)}.": len(self.ungraded),
        }
        return [sentence for sentence, number in kinds.items() if number]


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """One entry for each pair of grader and object, sorted by object and then grader.

    ``grader`` and ``object`` are positions in ``graders`` and ``objects``, the user's ids. ``row`` is the
    grade's position in ``extras``, the input's other columns. ``weight`` is the user's confidence, scaled
    to average 1.
    """

    grader: np.ndarray
    object: np.ndarray
    score: np.ndarray
    weight: np.ndarray
    row: np.ndarray
    graders: pd.Index
    objects: pd.Index
    extras: pd.DataFrame
    scale: tuple[float, float]
    disconnected: Disconnected
    tally: Tally

    def __repr__(self) -> str:
        return (
            f"{count(len(self.score), 'grade')} of {count(len(self.objects), 'object')} "
            f"by {count(len(self.graders), 'grader')}"
        )

    def by_grader(self, values: np.ndarray) -> np.ndarray:
        """Each grader's sum of a value that every grade has."""
        return self._owners @ values

    def by_object(self, values: np.ndarray) -> np.ndarray:
        """Each object's sum of a value that every grade has."""
        return self._members @ values

    def grader_mean(self, values: np.ndarray) -> np.ndarray:
        """Each grader's plain mean of a value that every grade has."""
        return self.by_grader(values) / self.workload

    def average(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each object's weighted mean of a value that every grade has."""
        return self.by_object(weights * values) / self.by_object(weights)

    def group_mean(self, values: np.ndarray) -> np.ndarray:
        """Each group's plain mean of a value that every grade has."""
        return np.bincount(self.group, self.by_grader(values)) / np.bincount(self.group, self.workload)

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Objects by graders, holding a value for each grade."""
        indices = self._owners.indices, self._members.indptr
        return sparse.csr_array((values, *indices), shape=(len(self.objects), len(self.graders)))

    def table(self, order: np.ndarray | slice = slice(None)) -> pd.DataFrame:
        """The grades under the user's ids, beside the input's other columns."""
        table = self.extras.iloc[self.row[order]]
        table.insert(0, "grader", self.graders.array.take(self.grader[order]))
        table.insert(1, "object", self.objects.array.take(self.object[order]))
        table.insert(2, "score", self.score[order])
        return table

    @cached_property
    def workload(self) -> np.ndarray:
        """How many grades each grader gave."""
        return np.bincount(self.grader)

    @cached_property
    def panel(self) -> np.ndarray:
        """How many grades each object got."""
        return np.bincount(self.object)

    @cached_property
    def shared(self) -> np.ndarray:
        """How many of each grader's objects somebody else graded too."""
        return self.by_grader((self.panel > 1)[self.object].astype(float)).astype(int)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each object's grades start, and then where the last one's end."""
        return np.append(0, self.panel.cumsum()).astype(np.int32)

    @cached_property
    def graph(self) -> nx.Graph:
        """The bipartite graph. Nodes are ``("grader", id)`` and ``("object", id)``; edges have a score."""
        import networkx as nx

        graders = [("grader", name) for name in self.graders.tolist()]
        objects = [("object", name) for name in self.objects.tolist()]
        graph = nx.Graph()
        graph.add_nodes_from(graders, bipartite=0)
        graph.add_nodes_from(objects, bipartite=1)
        grades = zip(self.grader.tolist(), self.object.tolist(), self.score.tolist(), strict=True)
        graph.add_weighted_edges_from(((graders[j], objects[i], s) for j, i, s in grades), weight="score")
        return graph

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """The graph for ``scipy.sparse.csgraph``: graders and then objects, with one entry a grade."""
        starts = np.append(np.zeros(len(self.graders), np.int32), self.starts)
        size = len(self.graders) + len(self.objects)
        return sparse.csr_array((self._owners.data, self._owners.indices, starts), shape=(size, size))

    @cached_property
    def group(self) -> np.ndarray:
        """Each grader's connected group, numbered from 0, the largest first."""
        if len(self.score) > LARGE:
            from scipy.sparse.csgraph import connected_components

            labels = connected_components(self.adjacency, directed=False)[1][: len(self.graders)]
        else:
            import networkx as nx

            found = {node: n for n, nodes in enumerate(nx.connected_components(self.graph)) for node in nodes}
            labels = np.array([found["grader", name] for name in self.graders.tolist()])
        return np.argsort(-np.bincount(labels, self.workload), kind="stable").argsort()[labels]

    @property
    def groups(self) -> int:
        """How many connected groups there are."""
        return int(self.group.max()) + 1

    @cached_property
    def object_group(self) -> np.ndarray:
        """Each object's connected group."""
        return self.group[self.grader[self.starts[:-1]]]

    @cached_property
    def _owners(self) -> sparse.csc_array:
        size = len(self.score)
        steps = np.arange(size + 1, dtype=np.int32)
        return sparse.csc_array((np.ones(size), self.grader.astype(np.int32), steps))

    @cached_property
    def _members(self) -> sparse.csr_array:
        return sparse.csr_array((self._owners.data, self._owners.indptr[:-1], self.starts))
