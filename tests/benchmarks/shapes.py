"""Simulated networks of several shapes, with text ids."""

import numpy as np
import pandas as pd

SHAPES = ["mixed", "uneven loads", "chain", "heavy chain", "few graders", "few objects"]


def pairs(shape, size, rng):
    """About ``size`` distinct pairs of grader and object."""
    what = rng.integers(20, size=size) if shape == "few objects" else np.arange(size) // 3
    graders = {"few graders": 12, "few objects": size // 4, "heavy chain": size // 600 + 3}.get(
        shape, size // 10
    )
    if shape.endswith("chain"):
        who = what * graders // (size // 3) + np.arange(size) % 3
    else:
        load = np.exp(1.5 * rng.normal(size=graders)) if shape == "uneven loads" else np.ones(graders)
        who = rng.choice(graders, size, p=load / load.sum())
    return pd.DataFrame({"who": who, "what": what}).drop_duplicates().to_numpy().T


def named(prefix, codes):
    return (prefix + pd.RangeIndex(codes.max() + 1).astype(str))[codes]


def grades(shape, size, seed=0):
    """Whole grades from 1 to 10, in no order, by graders who differ in harshness, spread and noise."""
    rng = np.random.default_rng(seed)
    who, what = pairs(shape, size, rng)
    offset, spread, noise = rng.normal(size=(3, who.max() + 1))[:, who]
    quality = 1.3 * rng.normal(size=what.max() + 1)[what]
    score = (
        5.5 + offset + np.exp(0.3 * spread) * quality + 0.8 * np.exp(0.4 * noise) * rng.normal(size=len(who))
    )
    table = pd.DataFrame(
        {"grader": named("g", who), "object": named("o", what), "score": score.round().clip(1, 10)}
    )
    return table.sample(frac=1, random_state=seed, ignore_index=True)


def votes(shape, size, seed=0):
    """Votes on two classes, and the true labels."""
    rng = np.random.default_rng(seed)
    who, what = pairs(shape, size, rng)
    truth = rng.integers(2, size=what.max() + 1)
    wrong = rng.random(len(who)) > rng.uniform(0.55, 0.95, who.max() + 1)[who]
    table = pd.DataFrame({"task": named("t", what), "worker": named("w", who), "label": truth[what] ^ wrong})
    return table, pd.Series(truth, named("t", np.arange(len(truth))).rename("task"), name="label")
