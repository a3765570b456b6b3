import numpy as np
import pandas as pd
import pytest

from gradefix import simulate


@pytest.fixture
def table():
    """Votes from strings of one character a field: "1ax" is task 1, worker a, label x."""
    return lambda text: pd.DataFrame(map(list, text.split()), columns=["task", "worker", "label"])


@pytest.fixture
def crowd():
    """Simulated votes and their truth, from each worker's chance of being right."""

    def make(skills, *, classes=3, tasks=300, each=5, seed=0):
        random, skills = np.random.default_rng(seed), np.asarray(skills)
        truth = random.integers(classes, size=tasks)
        task = np.repeat(np.arange(tasks), each)
        worker = random.random((tasks, len(skills))).argsort()[:, :each].ravel()
        slip = random.integers(1, classes, len(task)) * (random.random(len(task)) >= skills[worker])
        votes = pd.DataFrame({"task": task, "worker": worker, "label": (truth[task] + slip) % classes})
        return votes, pd.Series(truth).rename_axis("task")

    return make


@pytest.fixture(scope="session")
def blocks():
    """Simulated tasks that everyone, 40 workers or only 6 workers can do, and their truth."""
    ability = np.zeros((200, 1200))
    ability[:, :400], ability[:40, 400:800], ability[:6, 800:] = 0.5, 0.5, 0.9
    matrix, truth = simulate.crowd_votes(ability, seed=7)
    votes = pd.DataFrame(matrix).rename_axis(index="worker", columns="task").stack()
    return votes.reset_index(name="label"), pd.Series(truth).rename_axis("task")
