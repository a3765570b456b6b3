"""The manual's code, its commands, the docstrings' examples and the example scripts all run."""

import doctest
import pkgutil
import re
import runpy
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

import gradefix
from gradefix.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = [
    found.name for found in pkgutil.walk_packages(gradefix.__path__, "gradefix.") if "__" not in found.name
]

pytestmark = pytest.mark.filterwarnings("ignore::gradefix.errors.GradefixWarning")


@pytest.fixture(autouse=True)
def among_the_sample_files(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / "data", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_its_links_lead_somewhere(page):
    text, names = page.read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            for line in re.findall(r"^gradefix (.*)", code, re.MULTILINE):
                assert main(shlex.split(line, comments=True)) == 0, line
    links = re.findall(r"\]\((?!http)([\w./-]+)[#)]", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda script: script.name)
def test_an_example_runs(script, capsys):
    runpy.run_path(script, run_name="__main__")
    assert capsys.readouterr().out


def test_the_docstrings_examples_give_what_they_show():
    results = [doctest.testmod(import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) > 0 == sum(result.failed for result in results)


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in gradefix.__all__ if f"`{name}" not in reference] == []
