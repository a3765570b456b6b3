"""The options that say how to read a file, shared by every command."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def _levels(text: str) -> list[str] | dict[str, float]:
    """Read "poor,fair,good" or "poor=0,fair=2,good=3". Semicolons allow for words with commas in them."""
    parts = [part.strip() for part in text.split(";" if ";" in text else ",") if part.strip()]
    if "=" not in text:
        return parts
    try:
        return {word: float(value) for word, _, value in (part.rpartition("=") for part in parts)}
    except ValueError:
        raise argparse.ArgumentTypeError("give every level a number, as in poor=0,good=3, or none") from None


def _column(purpose: str) -> dict[str, Any]:
    return {"metavar": "COLUMN", "help": f"the column of {purpose}"}


def _ids(purpose: str) -> dict[str, Any]:
    return _column(f"{purpose}; repeat it to join columns") | {"action": "append"}


OPTIONS: dict[str, dict[str, Any]] = {
    "grader": _ids("graders"),
    "object": _ids("what was graded"),
    "score": _column("scores; repeat it for several criteria") | {"action": "append"},
    "criterion": _column("criteria, where each row scores one"),
    "weight": _column("weights, such as confidence"),
    "task": _ids("tasks"),
    "worker": _ids("workers"),
    "label": _column("labels"),
    "levels": {
        "type": _levels,
        "metavar": "LOW,...,HIGH",
        "help": "the words or letters of the scale, in order",
    },
    "wide": {"action": "store_true", "help": "read a matrix: one column of ids, then columns of values"},
    "sheet": {
        "action": "append",
        "metavar": "NAME",
        "help": "the workbook's sheet; repeat it to read several",
    },
    "decimal": {
        "choices": [".", ","],
        "metavar": "MARK",
        "help": "the decimal mark, where 1,234 is in doubt",
    },
    "encoding": {"metavar": "NAME", "help": "the encoding of text that is not Unicode or Windows-1252"},
}
GRADES = [
    "grader",
    "object",
    "score",
    "criterion",
    "weight",
    "levels",
    "wide",
    "sheet",
    "decimal",
    "encoding",
]
VOTES = ["task", "worker", "label", "wide", "sheet", "encoding"]
ANSWERS = ["worker", "task", "score", "levels", "wide", "sheet", "decimal", "encoding"]


def add_grade_options(parser: argparse.ArgumentParser) -> None:
    """Add FILE and the options of ``read_grades``."""
    _add(parser, GRADES)


def load_grades(args: argparse.Namespace) -> pd.DataFrame:
    """Read the grades that the arguments describe."""
    from ..files.grades import read_grades

    return read_grades(args.file, **_given(args, GRADES))


def add_vote_options(parser: argparse.ArgumentParser) -> None:
    """Add FILE and the options of ``read_votes``."""
    _add(parser, VOTES)


def load_votes(args: argparse.Namespace) -> pd.DataFrame:
    """Read the votes that the arguments describe."""
    from ..files.votes import read_votes

    return read_votes(args.file, **_given(args, VOTES))


def add_answer_options(parser: argparse.ArgumentParser) -> None:
    """Add FILE and the options of ``read_answers`` and of ``read_votes``, for a command that takes either."""
    _add(
        parser,
        list(dict.fromkeys(VOTES + ANSWERS)),
        score=_column("numbers, such as 1 for right and 0 for wrong"),
    )


def load_answers(args: argparse.Namespace) -> pd.DataFrame:
    """Read the workers-by-tasks matrix that the arguments describe."""
    from ..files.answers import read_answers

    return read_answers(args.file, **_given(args, ANSWERS) | {"score": args.score or args.label})


def add_side_file(group: argparse._ActionsContainer, option: str, purpose: str, value: str = "") -> None:
    """Add an option that names a second file, and those that choose its sheet and its column of values."""
    group.add_argument(f"--{option}", metavar="FILE", help=purpose)
    group.add_argument(f"--{option}-sheet", metavar="NAME", help="that file's sheet")
    if value:
        group.add_argument(f"--{option}-{value}", metavar="COLUMN", help=f"that file's column of {value}s")


@contextmanager
def side_file(args: argparse.Namespace, option: str) -> Iterator[dict[str, Any]]:
    """Give a reader's arguments for a second file, and make its errors name that file and its options."""
    path = getattr(args, option)
    try:
        yield {"path": path, "sheet": getattr(args, f"{option}_sheet"), "encoding": args.encoding}
    except InputError as error:
        message = re.sub("`(sheet|score|label)=", rf"`{option}_\1=", str(error))
        raise InputError(f"In --{option} {path}: {message}") from error


def load_known(args: argparse.Namespace, option: str, main: pd.DataFrame, **options: Any) -> pd.Series | None:
    """Read the anchors or gold labels, if there are any, and add their account to the main file's."""
    from ..files.keyed import read_keyed

    if not getattr(args, option):
        return None
    with side_file(args, option) as source:
        known = read_keyed(**source, **options)
    account = main.attrs["account"]
    main.attrs["account"] = account._replace(notes=(*account.notes, str(known.attrs.pop("account"))))
    return known


def _add(parser: argparse.ArgumentParser, names: list[str], **changed: dict[str, Any]) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="CSV, xlsx, xls, ods, JSON or Parquet; - is standard input"
    )
    group = parser.add_argument_group(
        "reading the file", "Common layouts and column names need none of these."
    )
    for name in names:
        group.add_argument(f"--{name}", **(OPTIONS | changed)[name])


def _given(args: argparse.Namespace, names: list[str]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names}
