import numpy as np
import pytest

from gradefix import InputError, simulate

FLAT = np.full((200, 200), 0.6)


def test_gaussian_scores_have_the_planted_mean_noise_and_share():
    scores = simulate.gaussian_scores(FLAT, noise=0.2, observed=0.3)
    assert np.nanmean(scores) == pytest.approx(0.6, abs=0.01)
    assert np.nanstd(scores) == pytest.approx(0.2, abs=0.01)
    assert np.isfinite(scores).mean() == pytest.approx(0.3, abs=0.01)


def test_answers_are_right_as_often_as_the_ability_says():
    answers = simulate.bernoulli_answers(FLAT)
    assert set(answers.flat) == {0, 1}
    assert answers.mean() == pytest.approx(0.6, abs=0.01)


def test_votes_agree_with_their_labels_halfway_from_a_coin_flip():
    votes, labels = simulate.crowd_votes(FLAT)
    assert set(labels) == set(votes.flat) == {-1, 1}
    assert (votes == labels).mean() == pytest.approx(0.8, abs=0.01)


def test_the_seed_decides_the_draw():
    first, again, other = (simulate.gaussian_scores(FLAT, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_straight_hyperbola_by_hand():
    assert simulate.hyperbola(3, 3, alpha=0, height=2).tolist() == [[0, 2, 2], [2, 2, 2], [2, 2, 2]]


def test_opposite_hyperbolas_are_bi_isotonic_and_share_out_the_square():
    many, few = (simulate.hyperbola(300, 400, alpha=alpha, height=1) for alpha in (3, -3))
    assert all((np.diff(matrix, axis=axis) >= 0).all() for matrix in (many, few) for axis in (0, 1))
    assert few.mean() < 0.2
    assert many.mean() + few.mean() == pytest.approx(1, abs=0.01)


def test_losses_by_hand():
    ability = np.array([[1.0, 1.0], [0.0, 0.5], [0.0, 0.5]])
    assert simulate.ranking_loss(ability, [2, 1, 0]) == 0
    assert simulate.ranking_loss(ability, [0, 1, 2]) == 2.5
    assert simulate.estimation_loss(ability, ability + 0.5) == 1.5
    assert simulate.label_loss(ability, [1, -1], [1, 1]) == 1.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate.gaussian_scores(FLAT, noise=-1), "standard deviation"),
        (lambda: simulate.gaussian_scores([1, 2]), "matrix"),
        (lambda: simulate.bernoulli_answers(FLAT, observed=30), "share"),
        (lambda: simulate.crowd_votes(FLAT + 1), "between 0 and 1"),
        (lambda: simulate.ranking_loss(FLAT, [0] * 200), "exactly once"),
        (lambda: simulate.estimation_loss(FLAT, FLAT[0]), "shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
