import doctest
import html
import re

import numpy as np
import pandas as pd
import pytest

import gradefix
from gradefix.report import page


def table(graders, objects, scores):
    return pd.DataFrame({"grader": list(graders), "object": list(objects), "score": scores})


def words(text):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", text)).split())


def section(text, name):
    return re.search(rf'(?s)<section id="{name}">.*?</section>', text)[0]


def rows(text, name):
    found = re.findall(r"(?s)<tr>.*?</tr>", section(text, name))[1:]
    return [[words(cell) for cell in re.findall(r"(?s)<t[dh].*?</t[dh]>", row)] for row in found]


def test_the_table_holds_the_librarys_figures(fit, report):
    text = report(fit, top=15)
    ranges, line = gradefix.intervals(fit), gradefix.top(fit, 15)
    shown = rows(text, "objects")
    assert [row[1] for row in shown] == list(line.index)
    for rank, name, score, side, chance, likely, ranks, mean, change, *_ in shown:
        known = ranges.loc[name]
        assert (int(rank), ranks) == (known["rank"], f"{known.best_rank:.0f} to {known.worst_rank:.0f}")
        assert (score, likely) == (f"{known.score:.2f}", f"{known.low:.2f} to {known.high:.2f}")
        assert side == "moved " * bool(line.moved[name]) + line.now[name]
        assert float(chance.strip("<>%")) == pytest.approx(100 * line.probability[name], abs=1)
        assert float(mean) + float(change) == pytest.approx(float(score))
    moved_in = (line.moved & (line.now == "in")).sum()
    assert f"{moved_in} moved in" in words(section(text, "changes"))
    assert 'class="verdict good">Correcting helped' in text
    assert [row[0] for row in rows(text, "graders")] == list(fit.graders.harshness.nlargest(12).index)
    assert fit.settings()["versions"] in text


def test_it_says_when_the_plain_mean_does_as_well(report):
    unbiased = gradefix.simulate.grades(objects=100, graders=20, bias=0)[0]
    assert 'class="verdict">The plain mean does as well' in report(gradefix.correct(unbiased))


def test_the_same_grades_give_the_same_bytes(grades, report):
    first, second = (report(gradefix.correct(df), top=10) for df in (grades, grades.iloc[::-1]))
    assert first == second


@pytest.mark.parametrize(
    ("df", "disconnected"),
    [(table("A", "p", [3]), "error"), (table("AABB", "pqrs", [3, 5, 4, 6]), "random")],
)
def test_without_overlap_it_says_so_and_shows_the_rest(df, disconnected, report):
    text = report(gradefix.correct(df, disconnected=disconnected), top=1)
    assert "Correcting could not be tested" in text
    assert "uncertainty cannot be measured" in text
    assert "Likely score" not in text
    assert len(rows(text, "objects")) == len(df)


def test_lower_is_better_with_integer_ids_and_a_pass_mark(report):
    df = table([7, 7, 7, 8, 8, 8], [1, 2, 3, 1, 2, 3], [9, 1, 5, 9, 1, 5])
    text = report(gradefix.correct(df, lower_is_better=True), pass_mark=6)
    assert [(row[1], row[3]) for row in rows(text, "objects")] == [("2", "in"), ("3", "in"), ("1", "out")]
    assert "The pass mark is 6 or lower" in words(text)


def test_equal_grades_are_reported_as_a_tie(grades, report):
    text = report(gradefix.correct(grades.assign(score=5)), top=10)
    assert "60 objects tie across the line" in words(text)


def test_groups_weak_links_and_outliers_are_shown(grades, report):
    slip = grades.assign(score=grades.score.mask(grades.index == 0, 40))
    extra = table(["g1", "far", "far", "x", "y"], ["bridge", "bridge", "beyond", "z", "z"], [5, 4, 6, 3, 4])
    text = report(gradefix.correct(pd.concat([slip, extra]), disconnected="separate"))
    assert "They form 2 groups" in words(section(text, "links"))
    assert ["bridge", "object", "1", "1"] in rows(text, "links")
    assert rows(text, "outliers")[0][:3] == [grades.object[0], grades.grader[0], "40"]
    assert {row[1] for row in rows(text, "objects") if row[-1] == "2"} == {"z"}


def test_ten_thousand_objects_take_under_five_megabytes(report):
    grades = gradefix.simulate.grades(objects=10_000, graders=1_000, each=20)[0]
    grades["score"] += np.random.default_rng(0).random(len(grades))
    assert len(report(gradefix.correct(grades), top=2_500).encode()) < 5e6


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("report.pdf", {}, "End its name in .html"),
        ("missing/report.html", {}, "no folder"),
        ("report.html", {"top": 61}, "from 1 to 60"),
        ("report.html", {"top": 5, "pass_mark": 5}, "not both"),
    ],
)
def test_bad_requests_write_nothing(fit, tmp_path, name, options, message):
    with pytest.raises(gradefix.InputError, match=message):
        gradefix.write_report(fit, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_table_is_not_a_fit(grades, report):
    with pytest.raises(gradefix.InputError, match="Expected the Fit"):
        report(grades)


def test_a_fit_past_the_limit_is_refused(fit, report, monkeypatch):
    monkeypatch.setitem(page.LIMITS, "object", 59)
    with pytest.raises(gradefix.TooLargeError, match="60 objects are too many"):
        report(fit)


def test_the_example_runs():
    result = doctest.testmod(page)
    assert result.attempted and not result.failed
