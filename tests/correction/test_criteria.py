import pandas as pd
import pytest

import gradefix


@pytest.fixture
def parts(grades):
    return {"novelty": grades, "clarity": gradefix.simulate.grades(60, 12, seed=9)[0]}


def stacked(parts):
    return pd.concat([df.assign(criterion=name) for name, df in parts.items()], ignore_index=True)


def test_each_criterion_is_corrected_and_then_weighed(parts):
    combined = gradefix.correct_criteria(stacked(parts), {"novelty": 3, "clarity": 1})
    novelty, clarity = (gradefix.correct(df).scores["score"] for df in parts.values())
    assert combined.scores["score"].tolist() == pytest.approx((0.75 * novelty + 0.25 * clarity).tolist())
    assert combined.scores["rank"][combined.scores["score"].idxmax()] == 1
    assert "novelty (75%)" in str(combined)
    with pytest.raises(gradefix.UnsupportedError, match="one criterion"):
        gradefix.intervals(combined)


def test_an_object_that_lacks_a_criterion_is_not_ranked(parts):
    combined = gradefix.correct_criteria(stacked(parts).query("object != 'o5' or criterion == 'novelty'"))
    assert combined.scores.loc["o5", ["score", "rank"]].isna().all()
    assert "no combined score, for o5" in str(combined)


@pytest.mark.parametrize(
    "weights", [{"novelty": 1}, {"novelty": 1, "clarty": 1}, {"novelty": 0, "clarity": 0}]
)
def test_weights_must_cover_the_criteria(parts, weights):
    with pytest.raises(gradefix.InputError):
        gradefix.correct_criteria(stacked(parts), weights)
