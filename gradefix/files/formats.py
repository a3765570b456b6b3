"""A file of any format, as sheets of text."""

import csv
import io
import os
import re
import sys
from itertools import islice
from pathlib import Path

import pandas as pd

from ..errors import InputError
from .limits import LIMITS, check_shape, check_size
from .sheet import Sheet, as_text

Source = str | os.PathLike[str]

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SAMPLE_LINES = 100
SAVE_AGAIN = "Save it as CSV, xlsx, ods, JSON or Parquet."


def read_sheets(path: Source, encoding: str | None = None) -> list[Sheet]:
    """Every sheet of a file, or of standard input for "-". The content tells the format, not the name."""
    data = _load(path)
    if data.startswith(WORKBOOK_MARKS):
        from .workbooks import read_workbook

        return read_workbook(data)
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return [_parquet(data)]
    text, encoding = _decode(data, encoding)
    del data
    if not text or text.isspace():
        raise InputError("The file is empty. Export it again.")
    if re.match(r"\s*<(\?xml|Workbook|!doctype|html|table)", text, re.IGNORECASE):
        from .workbooks import read_xml_workbook

        return read_xml_workbook(text)
    if re.match(r'\s*(\{\s*["}]|\[\s*[\[\]{])', text) or Path(path).suffix.lower() in (".json", ".jsonl"):
        from .records import read_json

        return read_json(text)
    return [_delimited(text, encoding)]


def _load(path: Source) -> bytes:
    if path == "-":
        data = sys.stdin.buffer.read(LIMITS["bytes"] + 1)
        check_size(len(data), "bytes")
        return data
    try:
        check_size(os.path.getsize(path), "bytes")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    import chardet

    if not encoding:
        encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"]
    if not encoding:
        raise InputError(f"The file is not text or a workbook. {SAVE_AGAIN}")
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot read the text: {error}. Save it as UTF-8, or pass `encoding=`.") from error


def _delimited(text: str, encoding: str) -> Sheet:
    from clevercsv import Detector

    head = list(islice(io.StringIO(text[:1_000_000], newline=None), SAMPLE_LINES))
    dialect = Detector().detect("".join(head)[:20_000], delimiters=[",", ";", "\t", "|"])
    separator = (dialect and dialect.delimiter) or ","
    try:
        fields = [len(row) for row in csv.reader(head, delimiter=separator, skipinitialspace=True)]
        width = max(1, *fields)
        check_shape(max(text.count("\n"), text.count("\r")), width)
        cells = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            names=range(width),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(
            f"The rows cannot be split into cells ({str(error).split('error: ')[-1].strip()}). "
            f"Close any open quotation mark, and put quotation marks around a cell that holds {separator!r}."
        ) from error
    cells.index += 1
    return Sheet(cells, fields=fields, decimal="," if separator == ";" else ".", encoding=encoding)


def _parquet(data: bytes) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read().flatten()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is damaged ({error}). Export it again.") from error
    columns = {
        place: pd.array([as_text(value) for value in column.to_pylist()], dtype="str")
        if pa.types.is_nested(column.type) or "binary" in str(column.type) or "extension" in str(column.type)
        else pd.array(column.cast(pa.large_string()).fill_null(""), dtype="str")
        for place, column in enumerate(table.columns)
    }
    return Sheet(pd.DataFrame(columns, index=range(1, len(table) + 1)), header=table.column_names)
