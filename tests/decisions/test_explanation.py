import re

import pytest

import gradefix as gf

OPTIONS = [
    {},
    {"loss": gf.Huber()},
    {"loss": gf.PNorm(1, consensus="free")},
    {"maps": gf.Saturating()},
    {"anchors": {"o1": 9}},
]


@pytest.mark.parametrize("options", OPTIONS, ids=repr)
def test_the_parts_add_up_in_numbers_and_in_print(grades, options):
    fit = gf.correct(grades, **options)
    for name, score in fit.scores["score"].head(20).items():
        told = gf.explain(fit, name)
        assert told.raw_mean + told.reviews[
            ["correction", "weighting"]
        ].sum().sum() + told.other == pytest.approx(score)
        *parts, total = map(float, re.findall(r"^ +([+-]?\d+\.\d+)  ", str(told), re.MULTILINE))
        assert sum(parts) == pytest.approx(total) == round(score, 2)
        assert options or told.other == 0


def test_a_hand_worked_explanation(rows):
    model = gf.Model(maps=gf.Offset(), weights={"B": 3})
    told = gf.explain(model.fit(rows("A,p,2 B,p,6 A,q,5 B,q,5")), "p", names=True)
    # The graders differ by 2, so the grades count as 3 and 5, with shares of 1/4 and 3/4.
    assert told.reviews["grader"].tolist() == ["A", "B"]
    assert [*told.reviews["correction"], *told.reviews["weighting"], told.score] == pytest.approx(
        [0.5, -0.5, 0.25, 0.25, 4.5]
    )


def test_the_default_form_names_nobody_else(rows):
    told = gf.explain(gf.correct(rows("Zed,pear,5 Zed,quince,7 Ann,pear,9 Ann,fig,8 Bea,quince,9")), "quince")
    assert not re.search("Zed|Ann|Bea|pear|fig", f"{told} {told.reviews}")
    assert told.reviews["score"].tolist() == [7, 9]


def test_a_planted_outlier_is_listed_first():
    df = gf.simulate.grades(200, 20, each=4)[0]
    row = df["score"].idxmax()
    df.loc[row, "score"] = -2
    found = gf.outliers(gf.correct(df))
    assert found.index[0] == row and len(found) < 10
