"""What to write instead of a function or of syntax that does not compile."""

from typing import Any

from oddsmith.compiler.core.errors import Unsupported

_OUTSIDE = "call it once, outside the model, or write what it does in plain Python"
_BY_NAME = {
    "input": "let a function make the player's choice",
    "open": "read the file once, outside the model",
    "id": "compare the objects with `is`, or give each a number",
    "eval": "write the expression as a function",
    "exec": "write the code as a function",
}
_BY_PACKAGE = {
    "decimal": "use whole numbers of the smallest unit, or floats",
    "fractions": "use floats, or whole numbers over one denominator",
    "json": "read the data once, outside the model",
    "numpy": "write it with lists and loops, and `math`",
    "pandas": "turn the data into lists or dicts outside the model",
    "re": "use `split`, `in` or slices, or parse the text outside the model",
    "time": "time the whole run instead",
}
_BY_SYNTAX = {
    "uses `with`": "move it outside the model, or use `try` and `finally`",
    "defines a class": "define it once, outside the model",
    "passes more arguments after `**`": "put `**` last",
    "uses the value of a `yield`": "keep the state in an object",
    "uses the value of a `yield from`": "keep the result in an object",
}


def for_call(callee: Any) -> Unsupported:
    name = getattr(callee, "__name__", type(callee).__name__)
    package = str(getattr(callee, "__module__", None) or type(callee).__module__).partition(".")[0]
    advice = _BY_NAME.get(name) or _BY_PACKAGE.get(package.lstrip("_"), _OUTSIDE)
    is_plain = package in ("builtins", "oddsmith") or package.startswith("_")
    return Unsupported(f"calls `{name if is_plain else f'{package}.{name}'}`", advice)


def for_syntax(reason: str) -> Unsupported:
    return Unsupported(reason, _BY_SYNTAX.get(reason, ""))
