import pandas as pd
import pytest

import gradefix as gf


def pairs(table):
    return list(zip(table["grader"], table["object"], strict=True))


def test_suggestions_are_new_spread_and_free_of_conflicts(grades):
    df = grades.assign(grader=grades["grader"].str.replace("g", "o"))
    fit = gf.correct(df)
    conflicts = pairs(gf.suggest(fit, 20))
    chosen = gf.suggest(fit, 300, exclude=conflicts)
    assert len(set(pairs(chosen)) - set(pairs(df)) - set(conflicts)) == 300
    assert (chosen["grader"] != chosen["object"]).all()
    assert chosen["grader"].value_counts().max() <= 38
    pd.testing.assert_frame_equal(
        chosen, gf.suggest(fit, 300, exclude=pd.DataFrame(conflicts, columns=["grader", "object"]))
    )


@pytest.mark.parametrize("line", [{"top": 15}, {"pass_mark": 5.0}])
def test_a_decision_draws_reviews_to_the_line(grades, line):
    fit = gf.correct(grades)
    probability = gf.top(fit, line.get("top"), pass_mark=line.get("pass_mark"))["probability"]
    assert probability[gf.suggest(fit, 8, **line)["object"]].between(0.1, 0.9).all()


def test_the_least_graded_object_comes_first(grades):
    df = grades.drop(grades.index[grades["object"] == "o9"][1:])
    assert gf.suggest(gf.correct(df), 1)["object"].tolist() == ["o9"]


def test_a_weak_link_is_bridged(barbell):
    first = gf.suggest(gf.correct(barbell), 3).iloc[0]
    assert first["grader"].startswith("x") != first["object"].startswith("x")


def test_every_possible_review_can_be_asked_for_and_no_more(rows):
    fit = gf.correct(rows("A,p,5 A,q,7 A,r,6 B,p,6 B,q,8 C,p,4 C,C,5"))
    assert sorted(pairs(gf.suggest(fit, 5))) == [("A", "C"), ("B", "C"), ("B", "r"), ("C", "q"), ("C", "r")]
    assert gf.suggest(fit, 0).empty
    for options in ({"n": 6}, {"n": 10**12}, {"n": 4, "most_each": 1}):
        with pytest.raises(gf.InputError, match="no room"):
            gf.suggest(fit, **options)
