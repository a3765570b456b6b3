import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from gradefix.labels.effects import Effect, Logit


def test_reaches_the_penalised_optimum():
    counts = np.random.default_rng(0).integers(9, size=(3, 3, 4))
    right = np.eye(3)[:, :, None]

    def odds(values):
        return values[:4] * right + values[4:].reshape(3, 1, 4)

    def loss(values):
        penalty = values[:4] @ values[:4] / 2 + values[4:] @ values[4:]
        return penalty - np.sum(counts * log_softmax(odds(values), axis=0))

    logit = Logit(0 * right, [Effect(np.zeros((1, 1, 4)), right, 1), Effect(np.zeros((3, 1, 4)), 1.0, 2)])
    logit.improve(counts, sweeps=300)
    np.testing.assert_allclose(logit.log_odds, odds(minimize(loss, np.zeros(16)).x), atol=1e-4)


def test_learns_how_much_workers_differ():
    random = np.random.default_rng(0)
    right = random.binomial(40, 1 / (1 + np.exp(-random.normal(0, 0.5, 2000))))
    ability = Effect(np.zeros((1, 1, 2000)), np.array([1, 0])[:, None, None], 1, adapts=True)
    logit = Logit(np.zeros((2, 1, 1)), [ability])
    for _ in range(30):
        logit.improve(np.array([[right], [40 - right]]), sweeps=1)
    assert ability.precision**-0.5 == pytest.approx(0.5, abs=0.05)
