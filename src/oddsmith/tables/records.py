"""Reads JSON and JSON Lines as a grid, in the shapes that people and pandas write tables.

A table may be an object from labels to weights, a list of records or rows, one record to a line, or
columns. Records are found at any depth, and a nested member is named like `drop.weight`.
"""

import json
import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from oddsmith.errors import InputError
from oddsmith.tables.grid import Grid, StoredNumber, check_size
from oddsmith.tables.layout import SOURCE, may_name_weights
from oddsmith.tables.numbers import looks_numeric

_SPACE = re.compile(r"\s*")


class RecordHints(NamedTuple):
    """How to recognize the table's records among the JSON objects that enclose them."""

    is_key: Callable[[str], bool]  # whether a key marks its object as a record
    is_log: bool = False  # a log's records inherit the members of the records around them


WEIGHTS = RecordHints(may_name_weights)


class _Object(list[tuple[str, Any]]):
    """An object's members in order, so that a repeated key is not lost."""


def json_grid(name: str, text: str, sought: RecordHints, *, is_lines: bool = False) -> Grid:
    """Parse JSON as a grid. With `is_lines`, a lone object may be one record and not the table."""
    try:
        documents = list(_documents(text))
        is_whole = not documents[1:] and not (is_lines and _is_record(documents, sought.is_log))
        data = documents[0] if is_whole and documents else documents
        found = list(_records(data, sought, "", _Object()))
        header, rows = _table(name, found if found and not _is_in_columns(data) else data)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: this is not JSON ({error.msg}).") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a table.") from None
    return Grid.of(name, enumerate(map(_cell, row) for row in [header, *rows]))


def _is_record(documents: list[Any], is_log: bool) -> bool:
    """Whether a lone object is one record, and not the whole table.

    Except in a log, an object of numbers maps labels to weights, and an object that holds rows is a
    wrapper around them.
    """
    if not documents or not isinstance(data := documents[0], _Object):
        return False
    cells = [_cell(value) for _, value in data if not isinstance(value, list)]
    if is_log:
        return bool(cells)
    wraps = any(isinstance(value, _Object) or _has_rows(value) for _, value in data)
    return not wraps and not all(map(looks_numeric, filter(None, cells)))


def _is_in_columns(data: Any) -> bool:
    """Whether this is pandas' "split" layout, in which a key `weight` does not mark a record."""
    return isinstance(data, _Object) and {"columns", "data"} <= dict(data).keys()


def _records(data: Any, sought: RecordHints, path: str, around: _Object) -> Iterator[_Object]:
    """The outermost records that have a sought key, each with the path of its list as `SOURCE`."""
    if isinstance(data, _Object):
        for key, value in data:
            if isinstance(value, list):
                yield from _records(value, sought, f"{path}.{key}".lstrip("."), around)
    elif isinstance(data, list):
        objects = [each for each in data if isinstance(each, _Object)]
        if any(sought.is_key(key) for each in objects for key in _keys(each)):
            origin = [(SOURCE, path)] * bool(path)
            if len(objects) < len(data):
                raise InputError(f"The list {path!r} mixes records with other values.")
            yield from (_Object([*around, *_flat(each), *origin]) for each in objects)
            return
        for number, each in enumerate(objects, 1):
            own = _Object(around + [it for it in _flat(each) if not isinstance(it[1], list)])
            inner = f"{path}.{number}".lstrip(".")
            yield from _records(each, sought, inner, own if sought.is_log else around)


def _keys(record: _Object) -> Iterator[str]:
    return (key for key, value in _flat(record) if not isinstance(value, list))


def _flat(record: _Object, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A record's members, with nested ones flattened to names such as `result.win`."""
    for key, value in record:
        if isinstance(value, _Object) and value:
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _has_rows(value: Any) -> bool:
    return type(value) is list and any(isinstance(each, list) for each in value)


def _documents(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(
        object_pairs_hook=_Object,
        parse_float=StoredNumber,
        parse_int=StoredNumber,
        parse_constant=str,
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
        data = [[*_flat(each)] for each in data]
        header = list(dict.fromkeys(key for each in data for key, _ in each))
        check_size(name, len(header) * len(data))
        return header, [list(map(dict(each).get, header)) for each in data]
    if not isinstance(data, _Object):
        return [], [[data]]
    members, keys = dict(data), [key for key, _ in data]
    nested = [value for _, value in data if isinstance(value, list)]
    if len(listed := [each for each in nested if _has_rows(each)]) == 1 and any(
        isinstance(each, _Object) for each in listed[0]
    ):
        return _table(name, listed[0])
    if type(members.get("columns")) is type(members.get("data")) is list:
        header, rows = members["columns"], _table(name, members["data"])[1]
        if type(index := members.get("index")) is list and len(index) == len(rows):
            return ["", *header], [[key, *row] for key, row in zip(index, rows, strict=True)]
        return header, rows
    # An object around one list is a wrapper. A number beside the list could be a weight, though,
    # unless the list clearly holds rows.
    has_numbers = any(isinstance(value, StoredNumber) for _, value in data)
    if len(nested) == 1 and (_has_rows(nested[0]) or not has_numbers):
        return _table(name, nested[0])
    is_mixed = len(nested) < len(data) or len(set(map(type, nested))) > 1
    numbers = [*_numbers(data, "")] if is_mixed else []
    if len({path for *_, path in numbers}) > 1:
        return ["label", "weight", SOURCE], numbers  # a file of settings, with tables among them
    if len(nested) < len(data) or not nested:
        return ["label", "weight"], [list(member) for member in data]
    if all(type(each) is list for each in nested):  # columns
        check_size(name, len(nested) * max(map(len, nested)))
        return keys, [list(row) for row in zip_longest(*nested)]
    header, rows = _table(name, nested)
    if header and all(key.isdecimal() for key in header):  # columns, each keyed by row number
        return keys, [list(row) for row in zip(*rows, strict=True)]
    return ["label", *header], [[key, *row] for key, row in zip(keys, rows, strict=True)]


def _numbers(data: _Object, path: str) -> Iterator[list[Any]]:
    """Each member that is a number, at any depth, with the path of its object."""
    for key, value in data:
        if isinstance(value, _Object):
            yield from _numbers(value, f"{path}.{key}".lstrip("."))
        elif not isinstance(value, list) and looks_numeric(_cell(value)):
            yield [key, value, path or "top level"]


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return "[...]"
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
