import shutil

import pytest
from playwright.sync_api import sync_playwright

import gradefix


@pytest.fixture(scope="session")
def grades():
    return gradefix.simulate.grades(objects=60, graders=12)[0]


@pytest.fixture(scope="session")
def fit(grades):
    return gradefix.correct(grades, scale=(1, 10))


@pytest.fixture
def report(tmp_path):
    """Write a report, and return its text."""

    def write(fit, **options):
        gradefix.write_report(fit, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Open a report. The test fails if the page asks for anything but itself, or logs an error."""
    context, complaints = browser.new_context(offline=True), []

    def open_page(path):
        page = context.new_page()
        page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda message: complaints.append(message))
        page.goto(path.as_uri())
        page.wait_for_selector("body.ready")
        return page

    yield open_page
    context.close()
    assert not complaints
