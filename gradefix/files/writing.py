"""Write results: whole or not at all, never over an input, and with users' text kept as text."""

import io
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ..errors import InputError, TooLargeError
from ..text import listing, printable

Target = str | os.PathLike[str]

TABLE_TYPES = (".csv", ".json", ".xlsx")
FORMULA = r"\s*[=+@-]|\t"
SIGNED_NUMBER = r"[+-][0-9]+(\.[0-9]+)?"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
SHEET_ROWS, SHEET_COLUMNS, CELL_LENGTH = 1_048_575, 16_384, 32_767


def check_output(
    path: Target | None, inputs: Iterable[Target | None] = (), types: Collection[str] = TABLE_TYPES
) -> None:
    """Refuse, before any work is done, a place that results cannot or must not go.

    Parameters
    ----------
    path : str, path or None
        The output. None passes, and so does "-" where CSV is allowed.
    inputs : iterable of str, path or None
        The files being read.
    types : collection of str
        The extensions that are allowed.
    """
    if path is None or (path == "-" and ".csv" in types):
        return
    target = Path(os.path.realpath(path))
    for source in filter(None, inputs):
        if target.exists() and _is_same(source, target):
            raise InputError(f"{path} is an input, and writing there would destroy it. Choose another name.")
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file inside it.")
    if Path(path).suffix.lower() not in types:
        raise InputError(f"Cannot tell what to write to {path}. End its name in {' or '.join(types)}.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}. Create it, or choose another place.")
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise InputError(f"There is no permission to write {path}. Choose another place.")


@contextmanager
def atomic(path: Target) -> Iterator[Path]:
    """Yield a temporary path with the same extension, which becomes ``path`` if all goes well."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".gradefix-{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Close it, or choose another place."
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def write_tables(path: Target, tables: Mapping[str, pd.DataFrame]) -> None:
    """Write named tables in the format that the extension gives.

    Parameters
    ----------
    path : str or path
        A .csv file takes the first table, and "-" sends that to standard output. A .json file takes every
        table as a list of records, and an .xlsx file as a sheet.
    tables : mapping of str to DataFrame
        An index is written, as the first columns, if it has a name.
    """
    check_output(path)
    flat = {name: _flat(table) for name, table in tables.items()}
    if path == "-":
        return _print_csv(next(iter(flat.values())))
    write = {".csv": _write_csv, ".json": _write_json, ".xlsx": _write_xlsx}[Path(path).suffix.lower()]
    with atomic(path) as draft:
        write(draft, flat)


def _is_same(source: Target, target: Path) -> bool:
    try:
        return os.path.samestat(
            os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source), target.stat()
        )
    except OSError:
        return False


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    return table.set_axis([str(name) for name in table.columns], axis=1)


def _inert(values: pd.Series) -> pd.Series:
    """Cells for CSV. Text that a spreadsheet would run as a formula gains a leading apostrophe."""
    if values.dtype.kind in "fiu":
        return values
    text = values.astype("str").str.replace("\r\n", "\n").str.replace("\r", "\n")
    odd = text[~text.str[:1].str.isalnum()]  # patterns are slow, and most cells need none
    risky = odd[odd.str.match(FORMULA) & ~odd.str.fullmatch(SIGNED_NUMBER)]
    return text.mask(text.isin(risky), "'" + text) if len(risky) else text


def _csv(table: pd.DataFrame) -> str:
    """Text is quoted only if some of it has to be."""
    header, columns = _inert(pd.Series(table.columns)), [_inert(values) for _, values in table.items()]
    texts = [values for values in (header, *columns) if values.dtype == "str"]
    quoting = (
        "needed"
        if any(text.str.contains(mark, regex=False).any() for text in texts for mark in ',"\n')
        else "none"
    )
    options, sink = csv.WriteOptions(quoting_style=quoting, quoting_header=quoting), io.BytesIO()
    csv.write_csv(pa.table([pa.array(values) for values in columns], names=header.tolist()), sink, options)
    return sink.getvalue().decode()


def _print_csv(table: pd.DataFrame) -> None:
    text = printable(_csv(table), CONTROLS)
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))


def _write_csv(path: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    text = _csv(next(iter(tables.values())))
    # Excel reads UTF-8 as such only after a byte-order mark.
    path.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _rows(table: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    """Rows of Python's own numbers and text, with None for what is missing."""

    def plain(value: object) -> object:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float) and np.isinf(value):
            return str(value)
        return value if value is None or isinstance(value, str | int | float) else str(value)

    columns = (values.astype(object).where(values.notna(), None) for _, values in table.items())
    return zip(*(map(plain, values) for values in columns), strict=True)


def _write_json(path: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    records = {
        name: [dict(zip(table.columns, row, strict=True)) for row in _rows(table)]
        for name, table in tables.items()
    }
    path.write_text(json.dumps(records, ensure_ascii=False) + "\n", encoding="utf-8")


def _write_xlsx(path: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    import xlsxwriter

    if large := [
        name for name, table in tables.items() if len(table) > SHEET_ROWS or table.shape[1] > SHEET_COLUMNS
    ]:
        raise TooLargeError(f"A worksheet is too small for the table of {listing(large)}. Write CSV or JSON.")
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in tables.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(
                str,
                lambda sheet, row, column, text, *style: sheet.write_string(
                    row, column, text[:CELL_LENGTH], *style
                ),
            )
            sheet.freeze_panes(1, 0)
            for place, (title, values) in enumerate(table.head(200).items()):
                widest = (
                    10 if values.dtype.kind == "f" else max((len(str(value)) for value in values), default=0)
                )
                sheet.set_column(place, place, min(50, max(len(title), widest) + 2))
            sheet.write_row(0, 0, table.columns, bold)
            for number, row in enumerate(_rows(table), start=1):
                sheet.write_row(number, 0, row)
