"""Finds the function that `FILE.py`, `FILE.py:function` or a slot's `GAME.toml` names."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from oddsmith.cli.top_level import USE_A_GUARD, TopLevelLoop, noting_draws, watching_top_level
from oddsmith.errors import InputError, suggestion
from oddsmith.model.bytecode import references
from oddsmith.model.places import Place, last_place


def load_model(target: str) -> Callable[..., Any]:
    if target.lower().endswith(".toml"):
        from oddsmith.slots import Slot

        return Slot.read(target).model
    file, colon, name = target.rpartition(":")
    if not colon or not name.isidentifier():
        file, name = target, ""
    module = _run_file(Path(file), name)
    if not name:
        return _only_model(module, file)
    if not callable(vars(module).get(name)):
        raise InputError(
            f"{file} has no function {name!r}. {suggestion(name, _candidates(module))}"
        )
    return vars(module)[name]  # type: ignore[no-any-return]


def _run_file(path: Path, model: str) -> ModuleType:
    """Run a file as `python FILE.py` would, but not as __main__, and never from a stale .pyc."""
    from oddsmith.model.set_order import one_order
    from oddsmith.model.set_tables import LOADED_IN_ORDER

    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Name a model as FILE.py or FILE.py:function."
        ) from None
    file = str(path.absolute())
    loaded_before = sys.modules.keys() - {"oddsmith_model"}
    module = sys.modules["oddsmith_model"] = ModuleType("oddsmith_model")
    module.__file__ = file
    sys.path.insert(0, str(path.absolute().parent))
    try:
        with (
            watching_top_level(file, model),
            noting_draws(path, source),
            one_order(module.__name__),
        ):
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except TopLevelLoop as loop:
        raise InputError(str(loop)) from None
    except (Exception, SystemExit) as error:
        if b"\0" in source:
            raise InputError(
                f"{path} is not UTF-8 text, which Python needs. Save it as UTF-8."
            ) from None
        is_unreadable = isinstance(error, SyntaxError) and error.filename == file
        place = (
            Place(file, error.lineno or 1)
            if isinstance(error, SyntaxError) and is_unreadable
            else last_place(error.__traceback__, file)
        )
        what = error.msg if isinstance(error, SyntaxError) else str(error)
        advice = f"\n{USE_A_GUARD}" * isinstance(error, SystemExit | EOFError)
        raise InputError(
            f"{path} could not be loaded. {type(error).__name__} at {place}: {what}{advice}"
        ) from None
    LOADED_IN_ORDER.update(sys.modules.keys() - loaded_before)
    return module


def _candidates(module: ModuleType) -> dict[str, Any]:
    """The file's own public functions that could be its model.

    These are the ones that take `rng` first, or failing that the ones that return a value, or else
    all of them.
    """
    functions = {
        name: inspect.unwrap(value)
        for name, value in vars(module).items()
        if callable(value)
        and inspect.isfunction(inspect.unwrap(value))
        and value.__module__ == module.__name__
        and not name.startswith("_")
    }
    drawing = {
        name: each for name, each in functions.items() if each.__code__.co_varnames[:1] == ("rng",)
    }
    return drawing or {name: it for name, it in functions.items() if _returns(it)} or functions


def _returns(function: Any) -> bool:
    from oddsmith.model.reading import ir
    from oddsmith.model.reading.reader import read

    statements = [each for block in read(function.__code__).blocks for each in block.statements]
    nothing = {it.target for it in statements if isinstance(it, ir.Const) and it.value is None}
    return any(isinstance(it, ir.Return) and it.value not in nothing for it in statements)


def _only_model(module: ModuleType, file: str) -> Callable[..., Any]:
    """The function called `model`, or else the only candidate that no other candidate refers to."""
    if callable(vars(module).get("model")):
        return module.model  # type: ignore[no-any-return]
    candidates = _candidates(module)
    helpers = {
        reference.name
        for name, function in candidates.items()
        for reference in references(function)
        if reference.name != name
    }
    names = [name for name in candidates if name not in helpers]
    if len(names) == 1:
        return vars(module)[names[0]]  # type: ignore[no-any-return]
    if not candidates:
        raise InputError(
            f"{file} has no model. Write a function that plays one trial and returns a number."
        )
    listed = names or list(candidates)
    raise InputError(
        f"{file} has several models: {', '.join(listed)}. Name one, as in {file}:{listed[0]}."
    )
