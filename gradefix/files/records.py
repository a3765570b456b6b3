"""JSON and JSON Lines, as one row a record."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from .limits import check_shape, check_size
from .sheet import Sheet, grid

NESTED_ROWS = {"annotations", "answers", "grades", "labels", "ratings", "reviews", "scores", "votes"}
SPACE = re.compile(r"\s*")


def read_json(text: str) -> list[Sheet]:
    """A list of records is a sheet, and so is each list of records that an outer object names."""
    check_size(len(text), "bytes of JSON")
    try:
        values = list(_documents(text))
        document = values[0] if len(values) == 1 else values
        if isinstance(document, list):
            return [_sheet(document)]
        if not isinstance(document, dict):
            raise InputError("The JSON holds no table. Save it as a list of records, one for each row.")
        sheets = [_sheet(value, name) for name, value in document.items() if _are_records(value)]
        return sheets or [_sheet(_records(document))]
    except (json.JSONDecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"The file is not valid JSON ({error}). Mend it, or export it again.") from error


def _documents(text: str) -> Iterator[Any]:
    decoder, place, text = json.JSONDecoder(strict=False), 0, text.rstrip()
    while place < len(text):
        value, place = decoder.raw_decode(text, SPACE.match(text, place).end())  # type: ignore[union-attr]
        yield value


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _records(document: dict[str, Any]) -> list[Any]:
    """The rows of an object of columns, or of values by id."""
    if "columns" in document and "data" in document:
        return [document["columns"], *document["data"]]
    values = [
        list(value.values()) if isinstance(value, dict) and "0" in value else value
        for value in document.values()
    ]
    if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        return [list(document), *map(list, zip(*values, strict=True))]
    return [
        {"key": key, **(value if isinstance(value, dict) else {"value": value})}
        for key, value in document.items()
    ]


def _sheet(records: list[Any], name: str = "") -> Sheet:
    if records and all(isinstance(record, list) for record in records):
        check_shape(len(records), max(map(len, records)))
        return Sheet(grid(records), name)
    if not _are_records(records):
        raise InputError("The JSON holds no table. Save it as a list of records, one for each row.")
    rows = [row for record in records for row in _rows(record)]
    header = list({key: None for row in rows for key in row})
    check_shape(len(rows), len(header))
    return Sheet(grid([[row.get(key) for key in header] for row in rows]), name, header)


def _rows(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A record that lists its own reviews gives a row for each."""
    if {dict, list}.isdisjoint(map(type, record.values())):
        return [record]
    for key in sorted(NESTED_ROWS.intersection(record)):
        if _are_records(record[key]):
            outer = dict(_flat({name: value for name, value in record.items() if name != key}))
            return [
                outer | {f"{key}.{name}" if name in outer else name: value for name, value in _flat(inner)}
                for inner in record[key]
            ]
    return [dict(_flat(record))]


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif key == "result" and _are_records(value) and all("from_name" in part for part in value):
            for part in value:  # Label Studio: one part a question, whose type names the answer's key
                answer = part.get("value", {}).get(part.get("type"))
                yield f"result.{part['from_name']}", _scalar(answer)
        else:
            yield prefix + key, _scalar(value)


def _scalar(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    if len(value) == 1 and not isinstance(value[0], dict | list):
        return value[0]
    return json.dumps(value, ensure_ascii=False) if value else None
