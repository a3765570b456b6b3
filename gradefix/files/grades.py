"""Read grades."""

from collections.abc import Sequence

import pandas as pd

from .cells import Levels
from .formats import Source
from .reader import read_entries
from .request import Request


def read_grades(
    path: Source,
    *,
    grader: str | Sequence[str] | None = None,
    object: str | Sequence[str] | None = None,
    score: str | Sequence[str] | None = None,
    criterion: str | None = None,
    weight: str | None = None,
    levels: Levels | None = None,
    wide: bool = False,
    sheet: str | Sequence[str] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a review tool's export or a hand-made sheet as one row a grade.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, xlsx, xls, ods, JSON, JSON Lines or Parquet file, or "-" for standard input.
    grader, object : str or list of str, optional
        The columns of ids. By default they are recognised by name. Several are joined, as "Main / 1".
    score : str or list of str, optional
        The column of scores. Several columns are several criteria or, with ``wide``, the graders.
    criterion : str, optional
        A column that says what each score is for.
    weight : str, optional
        A column of weights, such as the reviewers' confidence. A blank takes the median.
    levels : list of str or dict, optional
        The words or letters of the scale, lowest first, or each one's number.
    wide : bool
        Read one column a grader, where that is not evident.
    sheet : str or list of str, optional
        The sheets of a workbook to read, where several hold grades.
    decimal : {".", ","}, optional
        The decimal mark, where the file leaves "1,234" in doubt.
    encoding : str, optional
        The encoding of text that is not Unicode or Windows-1252.

    Returns
    -------
    DataFrame
        In file order, repeats included: ``grader`` and ``object`` as text, ``score``, then ``criterion``
        and ``weight`` if used, then the file's own columns. Printing ``attrs["account"]`` tells which
        columns were used, what was skipped and why, and which ids look alike.

    Raises
    ------
    InputError
        If the file is ambiguous or a cell is not a score. The message names the place and the next step.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("marks.csv").write_text("Team;Ann;Bo\\n007;6,5;COI\\n")
    >>> read_grades("marks.csv")
      grader object  score Team
    0    Ann    007    6.5  007
    """
    named = {"grader": grader, "object": object, "score": score, "criterion": criterion, "weight": weight}
    request = Request("grader", "object", "score", "object", named, wide, levels, decimal)
    return read_entries(path, request, "grade", sheet=sheet, encoding=encoding)
