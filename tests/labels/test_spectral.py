import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from gradefix import InputError, MajorityVote, SpectralVote, simulate


def test_matches_dense_singular_vectors():
    signs = simulate.crowd_votes(simulate.hyperbola(60, 200, alpha=0, height=0.9))[0].T
    expected, unsettled = np.zeros(200), np.arange(200)
    for _ in range(10):
        expected[unsettled] = signs[unsettled] @ abs(np.linalg.svd(signs[unsettled])[2][0])
        unsettled = unsettled[abs(expected[unsettled]) <= 3.5]
    assert 2 <= len(unsettled) < 150
    np.testing.assert_allclose(SpectralVote().scores(sparse.csr_array(signs)), expected, atol=1e-3)


def test_difficulty_blocks(blocks):
    votes, truth = blocks
    fit = SpectralVote().fit(votes)
    assert (fit.labels_ != truth).mean() < (MajorityVote().fit_predict(votes) != truth).mean() / 8
    assert fit.settled_[:400].mean() > 0.95
    assert (fit.labels_ == truth)[fit.settled_].all()


def test_a_busy_guesser_does_not_take_over(crowd):
    votes, truth = crowd([0.8] * 150, classes=2, tasks=600)
    guesses = np.random.default_rng(1).integers(2, size=600)
    votes = pd.concat([votes, pd.DataFrame({"task": truth.index, "worker": -1, "label": guesses})])
    assert (SpectralVote().fit_predict(votes) == truth).mean() > 0.85


def test_a_separate_group_of_workers_still_votes(table):
    votes = table("1ax 1bx 1cx 1dx 2ay 2by 2cy 2dy 3py 3qy 3rx")
    assert SpectralVote().fit_predict(votes).tolist() == ["x", "y", "y"]


def test_votes_that_cancel(table):
    probas = SpectralVote().fit_predict_proba(table("1ax 1by 2ay 2bx 3ax 3ay"))
    np.testing.assert_allclose(probas, 0.5)


def test_refusals(table):
    with pytest.raises(InputError, match="two classes"):
        SpectralVote().fit(table("1ax 1by 1cz"))
    with pytest.raises(InputError, match="threshold"):
        SpectralVote(threshold=0).fit(table("1ax 1by"))
