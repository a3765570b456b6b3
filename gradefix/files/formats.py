"""A file of any format, as sheets of text."""

import csv
import io
import os
import re
import sys
from collections import deque
from collections.abc import Iterator
from itertools import islice
from math import inf
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa

from ..errors import InputError
from .limits import LIMITS, check_shape, check_size
from .sheet import Sheet, as_text

Source = str | os.PathLike[str]

ENCODINGS = ["utf_16", "utf_8", "cp1252"]
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SAMPLE = 10_000  # characters from which the separator is found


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
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}. Save the data first.")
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
    if not encoding:
        # Too few letters may be accented to judge by looks, so the first encoding that fits is taken.
        fits = charset_normalizer.from_bytes(
            data, cp_isolation=ENCODINGS, threshold=inf, preemptive_behaviour=False
        )
        encoding = min((fit.encoding for fit in fits), key=ENCODINGS.index, default=None)
    if not encoding:
        raise InputError("The file is not text or a workbook. Save it as CSV, xlsx, ods, JSON or Parquet.")
    try:
        return data.decode(encoding).removeprefix("\ufeff").replace("\0", ""), encoding
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot read the text: {error}. Save it as UTF-8, or pass `encoding=`.") from error


def _delimited(text: str, encoding: str) -> Sheet:
    from clevercsv import Detector

    dialect = Detector().detect(text[:SAMPLE].replace("\r", "\n"), delimiters=[",", ";", "\t", "|"])
    separator, data = (dialect and dialect.delimiter) or ",", text.encode()
    lines = max(text.count("\n"), text.count("\r"))
    csv.field_size_limit(LIMITS["bytes"])

    def rows(strict: bool) -> Iterator[list[str]]:
        stream = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
        return csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)

    try:
        fields = [len(row) for row in islice(rows(strict=False), 100)]
        check_shape(lines, max(fields))
        cells = pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            names=range(max(1, *fields)),
            dtype=pd.ArrowDtype(pa.large_string()),
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).astype("str")
        if len(cells) < lines:  # cells of several lines, unless a stray quotation mark has swallowed rows
            deque(rows(strict=True), maxlen=0)
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(
            f"The rows cannot be split into cells ({str(error).split('error: ')[-1].strip()}). "
            f"Close any open quotation mark, and put quotation marks around a cell that holds {separator!r}."
        ) from error
    cells.index += 1
    return Sheet(cells, fields=fields, decimal="," if separator == ";" else ".", encoding=encoding)


def _parquet(data: bytes) -> Sheet:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read().flatten()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is damaged ({error}). Export it again.") from error

    def text(column: pa.ChunkedArray) -> pa.Array:
        try:
            return column.cast(pa.large_string()).fill_null("")
        except pa.ArrowException:  # such as a list
            return pa.array(map(as_text, column.to_pylist()), pa.large_string())

    cells = pd.DataFrame(dict(enumerate(pd.array(text(column), dtype="str") for column in table.columns)))
    cells.index += 1
    return Sheet(cells, header=table.column_names)
