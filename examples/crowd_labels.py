"""Recover labels from a simulated crowd in which some workers guess, and see whom to distrust."""

import numpy as np
import pandas as pd

import gradefix

# Twelve workers know their job and eight toss a coin. Each sees about a third of 500 tasks.
ability = np.outer([0.7] * 12 + [0.0] * 8, np.ones(500))
matrix, hidden = gradefix.simulate.crowd_votes(ability, observed=0.35, seed=1)
names = {-1: "spam", 1: "genuine"}
truth = pd.Series(hidden).map(names)
votes = pd.DataFrame(matrix).rename_axis(index="worker", columns="task").stack().dropna().map(names)
votes = votes.reset_index(name="label")

result = gradefix.aggregate(votes)
print(result)

for method, labels in [
    ("Majority vote", gradefix.MajorityVote().fit_predict(votes)),
    ("gradefix", result.labels),
]:
    print(f"{method}: {(labels == truth[labels.index]).mean():.1%} right")

print("\nTasks that need another vote:", result.least_certain(5).round(2), sep="\n")
print("\nWorkers no better than chance:", result.workers.query("no_better_than_chance").round(2), sep="\n")
