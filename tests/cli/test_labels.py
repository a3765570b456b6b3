import io
import json

import pandas as pd
import pytest

from gradefix.cli import main
from gradefix.cli.labels import METHODS
from gradefix.labels.default import SINGLE_MODELS

VOTES = "task,worker,label\n" + "".join(
    f"{task},{worker},{label}\n"
    for task, labels in {"007": "xxx", "clear": "yyy", "split": "xyy"}.items()
    for worker, label in zip("abc", labels, strict=True)
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "votes.csv").write_text(VOTES)
    (tmp_path / "gold.csv").write_text("task,label\nsplit,x\n")


def test_lists_the_least_certain_task_first(capsys):
    assert main(["labels", "votes.csv"]) == 0
    out = capsys.readouterr().out
    assert "Labelled 3 tasks from 9 votes by 3 workers" in out
    assert out.split("Least certain tasks\n")[1].splitlines()[1].split()[:2] == ["split", "y"]


@pytest.mark.parametrize("method", METHODS)
def test_standard_output_is_the_csv_alone(capsys, method):
    assert main(["labels", "votes.csv", "--gold", "gold.csv", "--method", method, "-o", "-"]) == 0
    labels = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="task")["label"]
    assert labels.to_dict() == {"007": "x", "clear": "y", "split": "x"}


def test_offers_every_method():
    assert set(METHODS) == {"auto", *SINGLE_MODELS}


def test_json_holds_every_table(tmp_path):
    assert main(["labels", "votes.csv", "-o", "out.json"]) == 0
    tables = json.loads((tmp_path / "out.json").read_text())
    assert [row["worker"] for row in tables["workers"]] == ["a", "b", "c"]
    assert [list(row) for row in tables["probabilities"]] == [["task", "p_x", "p_y"]] * 3


def test_names_a_worker_who_guesses(tmp_path, capsys):
    rows = [
        (task, worker, 0 if worker == "lazy" else task % 2)
        for task in range(60)
        for worker in [*"abc", "lazy"]
    ]
    pd.DataFrame(rows, columns=["task", "worker", "label"]).to_csv(tmp_path / "votes.csv", index=False)
    assert main(["labels", "votes.csv"]) == 0
    assert "lazy" in capsys.readouterr().out.split("No better than chance: 1 worker")[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [(["--method", "gold"], "with --gold"), (["--gold", "gold.csv", "-o", "gold.csv"], "is an input")],
)
def test_errors_name_the_next_step(capsys, words, message):
    assert main(["labels", "votes.csv", *words]) == 1
    assert message in capsys.readouterr().err
