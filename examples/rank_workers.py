"""Rank a simulated crowd on a quiz where only a few questions tell the workers apart."""

import numpy as np
import pandas as pd

import gradefix
from gradefix import simulate

# Skill decides 30 of the 300 questions. The others are a coin flip for everyone.
skill = np.random.default_rng(0).uniform(0.05, 0.95, size=(100, 1))
chances = np.where(np.arange(300) < 30, skill, 0.5)
answers = pd.DataFrame(simulate.bernoulli_answers(chances, observed=0.9, seed=1))
answers = answers.add_prefix("w", axis=0).add_prefix("q")

ranking = gradefix.rank_workers(answers)
print(ranking)
print(ranking.workers.nsmallest(5, "rank").round(3))

for name, order in ("row means", np.argsort(answers.mean(axis=1))), ("gradefix", ranking.order):
    print(f"Ranking loss of {name}: {simulate.ranking_loss(chances, order):.1f}")
