"""Other programs for the job. Each returns its seconds for the fit alone, or None if it is not installed."""

import shutil
import subprocess
import tempfile
from importlib.util import find_spec

import cvxpy as cp
import numpy as np
import pandas as pd
from harness import seconds
from scipy import sparse

LME4 = """if (!requireNamespace("lme4", quietly = TRUE)) quit()
d <- read.csv(commandArgs(TRUE)[1])
cat(system.time(lme4::lmer(score ~ (1 | grader) + (1 | object), d))[["elapsed"]])"""


def gpboost(df):
    """Crossed random intercepts."""
    if not find_spec("gpboost"):
        return None
    from gpboost import GPModel

    ids, scores = df[["grader", "object"]], df["score"].to_numpy(float)
    return seconds(lambda: GPModel(group_data=ids).fit(y=scores, X=np.ones((len(df), 1))))


def lme4(df, patience=60):
    """The same model in R. Infinity if it takes longer than ``patience``."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        df.to_csv(file.name, index=False)
        try:
            done = subprocess.run(["Rscript", "-e", LME4, file.name], capture_output=True, timeout=patience)
        except subprocess.TimeoutExpired:
            return np.inf
    return float(done.stdout) if done.stdout else None


def crowd_kit(votes):
    """Dawid and Skene's model."""
    if not find_spec("crowdkit"):
        return None
    from crowdkit.aggregation import DawidSkene

    return seconds(lambda: DawidSkene().fit_predict(votes))


def plain_cvxpy(df, p=2, cap=None):
    """Li's program with a floor on the slopes, vectorised by hand."""

    def solve():
        x = ((df["score"] - df["score"].mean()) / df["score"].std(ddof=0)).to_numpy()
        codes = (pd.factorize(df[role])[0] for role in ("grader", "object"))
        who, what = (sparse.csr_array((np.ones(len(x)), (np.arange(len(x)), code))) for code in codes)
        slope, offset, score = (
            cp.Variable(who.shape[1]),
            cp.Variable(who.shape[1]),
            cp.Variable(what.shape[1]),
        )
        corrected = (who * x[:, None]) @ slope + who @ offset
        residual = corrected - what @ score
        rules = [cp.mean(slope) == 1, slope >= 0.5, cp.sum(corrected) == 0]
        rules += [what.T @ residual == 0] if p != 2 else []
        rules += [cp.abs(corrected - x) <= cap / df["score"].std(ddof=0)] if cap else []
        objective = cp.sum_squares(residual) if p == 2 else cp.pnorm(residual, p, approx=False)
        step = 0.99 if p in (1, 2, np.inf) else 0.8
        cp.Problem(cp.Minimize(objective), rules).solve(solver=cp.CLARABEL, max_step_fraction=step)

    return seconds(solve)
