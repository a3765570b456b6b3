from decimal import Decimal

import pandas as pd
import pytest

import gradefix

MARKUP = [
    "<script>document.title='run'</script>",
    "</script></td><b>bold",
    '"><img src=x onerror="document.title=1">',
    "{{ 7 * 7 }} &amp; $x_1$",
    "<!-- Zoë 李",
]
EXPLAIN_ALL = """async () => {
    const dialog = document.querySelector("dialog"), all = {};
    for (const button of document.querySelectorAll("#objects [data-place]")) {
        const opened = new Promise((done) => new MutationObserver(done).observe(dialog, {attributes: true}));
        button.click();
        await opened;
        all[button.textContent] = [...dialog.querySelectorAll("tr")].map((row) =>
            [...row.cells].map((cell) => cell.textContent));
        dialog.close();
    }
    return all;
}"""


@pytest.fixture(scope="module")
def path(fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    gradefix.write_report(fit, path, top=15)
    return path


@pytest.fixture
def show(visit, tmp_path):
    def write_and_visit(fit, **options):
        gradefix.write_report(fit, tmp_path / "report.html", **options)
        return visit(tmp_path / "report.html")

    return write_and_visit


def column(page, number):
    return page.locator(f"#objects tbody tr > :nth-child({number})").all_text_contents()


def sort_by(page, heading):
    page.locator("#objects").get_by_role("button", name=heading).click()


def test_sorting_takes_in_every_row_and_reverses(fit, path, visit):
    page = visit(path)
    changes = sorted(fit.scores.score.round(2) - fit.scores.raw_mean.round(2))
    sort_by(page, "Change")
    assert list(map(float, column(page, 9))) == pytest.approx(changes[:25])
    sort_by(page, "Change")
    assert list(map(float, column(page, 9))) == pytest.approx(changes[::-1][:25])
    sort_by(page, "Object")
    assert column(page, 2) == [f"o{n}" for n in range(1, 26)]
    sort_by(page, "Chance in")
    assert column(page, 5)[0] == "<1%"


def test_search_finds_rows_beyond_the_first_page(path, visit):
    page = visit(path)
    page.fill("#objects input", " O5")
    assert set(column(page, 2)) == {"o5", *(f"o{n}" for n in range(50, 60))}
    page.fill("#objects input", "nobody")
    assert page.inner_text("#objects [role=status]") == "Showing 0 of 0 that match the search."


def test_an_explanation_opens_and_closes_from_the_keyboard(fit, path, visit):
    page, best = visit(path), fit.scores.score.idxmax()
    page.press("#objects [data-place]", "Enter")
    page.wait_for_selector("dialog[open]")
    assert page.inner_text("dialog h2") == f"Why {best} scores {fit.scores.score[best]:.2f}"
    page.keyboard.press("Escape")
    assert not page.is_visible("dialog")


@pytest.mark.parametrize(
    ("options", "hide"),
    [
        ({"anchors": {"o1": 4, "o2": 7}, "lower_is_better": True}, False),
        ({"maps": gradefix.Saturating()}, True),
    ],
)
def test_explanations_add_up_and_match_explain(grades, show, options, hide):
    alone = pd.DataFrame({"grader": "g1", "object": ["single"], "score": 6})
    fit = gradefix.correct(pd.concat([grades, alone]), scale=(0, 12), **options)
    page = show(fit, hide_graders=hide)
    page.click("#objects .action")
    explanations = page.evaluate(EXPLAIN_ALL)
    assert len(explanations) == 61
    for name, lines in explanations.items():
        *steps, score = (Decimal(amount) for amount, _ in lines)
        assert sum(steps) == score
        printed = gradefix.explain(fit, name, names=not hide).text.split("\n\n")[1].splitlines()
        assert lines == [line.split(maxsplit=1) for line in printed]


def test_ids_that_look_like_markup_stay_text(show):
    grades = gradefix.simulate.grades(objects=600, graders=100)[0]
    worst = gradefix.correct(grades).scores.score.nsmallest(len(MARKUP)).index  # their rows are compressed
    objects = grades.object.replace(dict(zip(worst, MARKUP, strict=True)))
    graders = MARKUP[0] + MARKUP[2] + grades.grader
    fit = gradefix.correct(grades.assign(object=objects, grader=graders))
    page = show(fit, title=f"</title>{MARKUP[1]}")
    for name in MARKUP:
        page.fill("#objects input", name)
        assert column(page, 2) == [name]
        page.click("#objects [data-place]")
        page.wait_for_selector("dialog[open]")
        assert name in page.inner_text("dialog h2")
        for grader in graders[objects == name]:
            assert f"{grader} gave" in page.inner_text("dialog")
        page.keyboard.press("Escape")
    assert page.inner_text("#graders tbody th") == fit.graders.harshness.idxmax()
    assert page.title() == page.inner_text("h1") == f"</title>{MARKUP[1]}"
    assert page.locator("img:not(figure > img), th script").count() == 0


def test_it_fits_a_phone_and_draws_its_charts(path, visit):
    page = visit(path)
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 5


def test_printing_shows_every_row(path, visit):
    page = visit(path)
    page.evaluate(
        "addEventListener('beforeprint', () => (window.printed = objects.querySelector('tbody').rows.length))"
    )
    page.pdf()
    assert page.evaluate("printed") == 60
    assert len(column(page, 1)) == 25


def test_the_table_can_be_read_without_javascript(browser, path):
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        assert page.locator("#objects tbody tr:visible").count() == 60
