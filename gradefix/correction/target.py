"""The correction that the graders' habits call for."""

from dataclasses import dataclass

import numpy as np

from .habits import Habits, learn
from .space import Space


@dataclass(frozen=True)
class Target:
    """Each grader's slope and weight, and each corrected grade in standard units."""

    habits: Habits
    slope: np.ndarray
    weight: np.ndarray
    corrected: np.ndarray


def target(space: Space) -> Target:
    """Undo each grader's offset and gain, and weigh their grades by how much they say about quality.

    The prior on an object's quality is shared out among its graders, which tempers a noisy grader's slope.
    Slopes are then scaled so that scores are what the average grader would give.
    """
    network, j = space.network, space.network.grader
    level = network.group_mean(space.grades)[network.group]
    grades = space.grades - level[j]
    habits = learn(network, grades, space.rounding)
    variance = habits.noise + habits.offset_doubt
    weight = (habits.gain**2 + habits.gain_doubt) / variance + 1 / (
        habits.quality_spread * network.panel.mean()
    )
    slope = habits.gain / variance / weight
    load = network.workload * weight
    slope *= (np.bincount(network.group, load) / np.bincount(network.group, load * slope * habits.gain))[
        network.group
    ]
    slope = slope if space.slopes_each else np.ones(len(slope))
    corrected = slope[j] * (grades - habits.offset[j])
    corrected += (level - network.group_mean(corrected)[network.group])[j]
    return Target(habits, slope, weight / np.average(weight, weights=network.workload), corrected)
