"""Read crowd votes."""

from collections.abc import Sequence

import pandas as pd

from .formats import Source
from .reader import read_entries
from .request import Request


def read_votes(
    path: Source,
    *,
    task: str | Sequence[str] | None = None,
    worker: str | Sequence[str] | None = None,
    label: str | None = None,
    wide: bool = False,
    sheet: str | Sequence[str] | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a crowd platform's export or a table of votes as one row a vote.

    Parameters
    ----------
    path, sheet, encoding
        As in `read_grades`.
    task, worker, label : str, optional
        The columns to use. By default they are recognised by name. A list of columns makes one id.
    wide : bool
        Read one row a task and one column a worker.

    Returns
    -------
    DataFrame
        In file order, repeats included: ``task``, ``worker`` and ``label`` as text, then the file's own
        columns. Blank labels and rejected assignments are skipped, and ``attrs["account"]`` counts them.

    Raises
    ------
    InputError
        If a column cannot be recognised, or a vote lacks its task or worker.
    """
    request = Request(
        "worker", "task", "label", "task", {"task": task, "worker": worker, "label": label}, wide
    )
    votes = read_entries(path, request, "vote", sheet=sheet, encoding=encoding)
    votes.insert(0, "task", votes.pop("task"))
    return votes
