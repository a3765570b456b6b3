"""Fit each model by expectation-maximisation, and average them by how well they predict the votes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from .intake import MOST_CELLS
from .models import Ability, Confusion, Difficulty, Model
from .votes import Votes, normalise

MOST_CONFUSIONS = 5_000_000  # cells in all the workers' matrices
FIRST_SWEEPS = 5
SETTLED = 1e-3  # the largest change in a probability that ends the fit
VOTE_SHARE = 0.1  # the weight of the plain shares of the votes: the doubt that any of the models holds
EVIDENCE_AS_GOLD = 10  # the weights from the votes count as much as this many gold tasks


@dataclass(frozen=True)
class Fit:
    """One model's answer."""

    probabilities: np.ndarray
    evidence: float  # the expected log likelihood of a new task's votes
    gold_chances: np.ndarray  # what the votes alone give each gold label


def blend(votes: Votes) -> tuple[np.ndarray, pd.Series]:
    """The class probabilities, and the weight of each model in them."""
    fits = {name: _best_fit(model, votes) for name, model in _affordable(votes).items()}
    weights = pd.Series((1 - VOTE_SHARE) * _weights(list(fits.values())), list(fits))
    weights["majority"] = VOTE_SHARE
    average = VOTE_SHARE * votes.shares(votes.weight)
    for name, fit in fits.items():
        average += weights[name] * fit.probabilities
    return votes.pin(average), weights


def _weights(fits: list[Fit]) -> np.ndarray:
    """Each model's likelihood for one typical task, moved towards the mixture that best predicts the gold.

    The likelihood of all the tasks would hand everything to the most flexible model, although fitting the
    votes slightly better is no sign of being nearer to the truth.
    """
    weights = from_votes = softmax([fit.evidence for fit in fits])
    chances = np.column_stack([fit.gold_chances for fit in fits]) + 1e-3  # one miss is not fatal
    for _ in range(100):
        credit = weights * (chances.T @ (1 / (chances @ weights))) + EVIDENCE_AS_GOLD * from_votes
        weights = credit / credit.sum()
    return weights


def _affordable(votes: Votes) -> dict[str, type]:
    tasks, classes = votes.shape
    models: dict[str, type] = {"ability": Ability}
    if tasks * classes * len(Difficulty.ease) <= MOST_CELLS:
        models["difficulty"] = Difficulty
    if len(votes.workers) * classes**2 <= MOST_CONFUSIONS:
        models["confusion"] = Confusion
    return models


def _best_fit(model: type, votes: Votes) -> Fit:
    """Start from the majority, and also from the gold alone, in case the majority is mostly wrong."""
    starts = [votes.checkable, votes.known] if votes.known.any() else [votes.checkable]
    return max((_fit(model(votes), votes, trusted) for trusted in starts), key=lambda fit: fit.evidence)


def _fit(model: Model, votes: Votes, trusted: np.ndarray) -> Fit:
    """The first round learns about the workers from the ``trusted`` tasks only."""
    ruled_out = np.where(np.arange(len(votes.classes)) == votes.gold[votes.known, None], 0, -np.inf)
    probabilities = votes.pin(votes.shares(votes.weight))
    posterior = np.repeat(probabilities[:, :, None] / model.levels, model.levels, axis=2)
    for round_ in range(model.rounds):
        posterior[~(votes.checkable if round_ else trusted)] = 0
        model.logit.improve(model.counts(posterior), sweeps=1 if round_ else FIRST_SWEEPS)
        joint = model.log_joint(posterior)
        without_gold = joint[votes.known]
        joint[votes.known] += ruled_out[:, :, None]
        states, likelihood = normalise(joint.reshape(len(joint), -1))
        posterior = np.ascontiguousarray(states).reshape(joint.shape)
        last, probabilities = probabilities, np.einsum("tkl->tk", posterior)
        if round_ and abs(probabilities - last).max() < SETTLED:
            break
    evidence = (likelihood.sum() - model.logit.freedom) / len(likelihood)  # with Akaike's penalty
    _, of_votes_alone = normalise(without_gold.reshape(-1, states.shape[1]))
    return Fit(probabilities, evidence, np.exp(likelihood[votes.known] - of_votes_alone))
