"""JSON and JSON Lines, in the shapes that people and pandas write a table."""

import json
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from oddsmith.errors import InputError
from oddsmith.tables.grid import Grid, Stored, check_size
from oddsmith.tables.numbers import looks_numeric

_SPACE = re.compile(r"\s*")


class _Object(list[tuple[str, Any]]):
    """An object's members in order, so that a repeated key is not lost."""


def json_grid(name: str, text: str, *, is_lines: bool = False, is_log: bool = False) -> Grid:
    """With `is_lines`, a lone object may be one record and not the whole table."""
    try:
        documents = list(_documents(text))
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: this is not JSON ({error.msg}).") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a table.") from None
    is_whole = len(documents) == 1 and not (is_lines and _is_record(documents[0], is_log))
    header, rows = _table(name, documents[0] if is_whole else documents)
    numbered = enumerate(map(_cell, row) for row in [header, *rows])
    return Grid.of(name, numbered)


def _is_record(data: Any, is_log: bool) -> bool:
    """Outside a log, an object of numbers maps labels to weights, and one with rows wraps them."""
    if not isinstance(data, _Object):
        return False
    cells = [_cell(value) for _, value in data if not isinstance(value, list)]
    if is_log:
        return bool(cells)
    wraps = any(isinstance(value, _Object) or _has_rows(value) for _, value in data)
    return not wraps and not all(map(looks_numeric, filter(None, cells)))


def _has_rows(value: Any) -> bool:
    return type(value) is list and any(isinstance(each, list) for each in value)


def _documents(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(
        object_pairs_hook=_Object, parse_float=Stored, parse_int=Stored, parse_constant=str
    )
    position = 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        document, position = decoder.raw_decode(text, position)
        yield document


def _table(name: str, data: Any) -> tuple[list[Any], list[Any]]:
    """A header, which may be empty, and rows."""
    if type(data) is list:
        if not any(isinstance(each, list) for each in data):  # weights alone
            return ["label", "weight"], list(enumerate(data))
        if not all(isinstance(each, _Object) for each in data):
            return [], [each if type(each) is list else [each] for each in data]
        header = list(dict.fromkeys(key for each in data for key, _ in each))
        check_size(name, len(header) * len(data))
        return header, [list(map(dict(each).get, header)) for each in data]
    if not isinstance(data, _Object):
        return [], [[data]]
    members, keys = dict(data), [key for key, _ in data]
    nested = [value for _, value in data if isinstance(value, list)]
    if type(members.get("columns")) is type(members.get("data")) is list:
        header, rows = members["columns"], _table(name, members["data"])[1]
        if type(index := members.get("index")) is list and len(index) == len(rows):
            return ["", *header], [[key, *row] for key, row in zip(index, rows, strict=True)]
        return header, rows
    # A wrapper. A number beside it could be a weight, unless what it wraps is plainly rows.
    has_numbers = any(isinstance(value, Stored) for _, value in data)
    if len(nested) == 1 and (_has_rows(nested[0]) or not has_numbers):
        return _table(name, nested[0])
    if len(nested) < len(data) or not nested:
        return ["label", "weight"], [list(member) for member in data]
    if all(type(each) is list for each in nested):  # columns
        check_size(name, len(nested) * max(map(len, nested)))
        return keys, [list(row) for row in zip_longest(*nested)]
    header, rows = _table(name, nested)
    if header and all(key.isdecimal() for key in header):  # columns, each keyed by row number
        return keys, [list(row) for row in zip(*rows, strict=True)]
    return ["label", *header], [[key, *row] for key, row in zip(keys, rows, strict=True)]


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return "[...]"
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
