import numpy as np
import pandas as pd
import pytest

import gradefix as gf
from gradefix.decisions.comparison import verdict

LITERAL = gf.Model(constraints=[gf.SlopeSum()])


def test_the_true_model_predicts_noiseless_grades(noiseless):
    table = gf.compare({"affine": LITERAL, "offset": gf.Model(maps=gf.Offset())}, noiseless[0])
    assert table.index[0] == "affine" and table["rmse"]["affine"] < table["rmse"]["offset"] / 5
    assert {"plain mean", "z-scores"} < set(table.index)


def test_correcting_helps_only_where_there_is_bias():
    for bias, words in ((1, "Correcting helped"), (0, "plain mean does as well")):
        df = gf.simulate.grades(200, 40, bias=bias)[0]
        assert words in verdict(gf.compare({"default": gf.correct(df).model}, df).loc["default"])


def test_the_plain_means_error_is_what_theory_says():
    df = gf.simulate.grades(2000, 50, each=5, bias=0, noise=1)[0]
    row = gf.compare([], df).loc["plain mean"]
    assert row["rmse"] == pytest.approx(np.sqrt((1 + 1 / 12) * (1 + 1 / 3)), abs=0.04)
    assert 0.005 < row["se"] < 0.02


def test_a_collapsed_or_squeezed_model_cannot_win(grades, rows):
    table = gf.compare({"literal": LITERAL}, pd.concat([grades, rows("once,o1,5")]))
    assert (
        table.index[-1] == "literal"
        and np.isnan(table["rmse"]["literal"])
        and "collapsed" in table["note"]["literal"]
    )
    table = gf.compare({"whole": LITERAL, "squeezed": gf.Model(constraints=[gf.SlopeSum(mean=0.2)])}, grades)
    assert table["rmse"]["squeezed"] >= 0.99 * table["rmse"]["whole"]


def test_a_learned_model_does_not_see_the_held_out_grades(grades):
    other = grades.assign(score=grades["score"].to_numpy()[::-1])
    table = gf.compare({"own": gf.correct(grades).model, "foreign": gf.correct(other).model}, grades)
    assert table["rmse"]["own"] == table["rmse"]["foreign"]


def test_a_tree_of_grades_cannot_be_tested(rows):
    with pytest.raises(gf.UnsupportedError, match="Too few"):
        gf.compare([LITERAL], rows("A,p,5 A,q,7 B,p,9 B,r,8"))
