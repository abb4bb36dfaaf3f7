"""A function together with its parameters."""

import ast
import functools
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

from oddsmith.errors import InputError, suggestion
from oddsmith.model.bytecode import outer_value
from oddsmith.model.places import GAMES, Place, in_library, short_path
from oddsmith.shell import command_text

Derived = TypeVar("Derived")


@dataclass(frozen=True, eq=False)
class Model:
    """A function that plays one trial, and the values of its parameters. Make one with `of`.

    The function may come from a file, a notebook or the REPL. It may call helpers, and read
    constants, arrays and tables. An edited global or helper takes effect on the next run.

    A new value of a parameter does not recompile the model. A new type does, such as a float for an
    int, also inside a container or an object. So does a new length for a short tuple, and any
    change to a parameter that holds a function or that the model also reads as a global or a
    default.
    """

    function: Callable[..., Any]
    params: dict[str, Any]
    _derived: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.function, self.params)

    def once(self, derive: Callable[["Model"], Derived]) -> Derived:
        """Return `derive(self)`, which is computed only once in each process."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]  # type: ignore[no-any-return]

    @classmethod
    def of(cls, function: Callable[..., Any], params: Mapping[str, Any] | None) -> "Model":
        """Check that `function` can be called with these parameters."""
        if not callable(function):
            raise InputError(
                f"The model is {function!r}, but must be a function. Pass the function "
                "itself, without calling it."
            )
        if not isinstance(params, Mapping | None):
            raise InputError(f"params is {params!r}, but must map names to values.")
        given = dict(params or {})
        if isinstance(function, functools.partial) and not function.args:
            given, function = function.keywords | given, function.func
        model = cls(getattr(function, "py_func", function), given)  # undo a Numba decorator
        model._check_parameters()
        return model

    @functools.cached_property
    def parameters(self) -> list[inspect.Parameter]:
        return _parameters_of(self.function)

    @functools.cached_property
    def takes_rng(self) -> bool:
        """Whether the first parameter receives the rng.

        It does unless `params` gives it a value, or it has a default and is not named `rng`.
        """
        first = next(iter(self.parameters), None)
        if first is None or first.kind in (first.KEYWORD_ONLY, first.VAR_KEYWORD):
            return False
        is_named = first.name in self.params and first.kind is first.POSITIONAL_OR_KEYWORD
        return not is_named and (first.default is first.empty or first.name == "rng")

    def _check_parameters(self) -> None:
        others = self.parameters[self.takes_rng :]
        kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        named = {each.name: each for each in others if each.kind in kinds}
        if not any(each.kind is each.VAR_KEYWORD for each in others):
            for name in self.params:
                if name not in named:
                    advice = suggestion(str(name), named)
                    raise InputError(f"{self.name} has no parameter {name!r}. {advice}")
        for name, parameter in named.items():
            if name not in self.params and parameter.default is parameter.empty:
                raise self.missing(name)

    def missing(self, name: str) -> InputError:
        """The error for a parameter that was given no value."""
        return InputError(
            f"{self.name} needs a value for {name!r}. Give it with params={{{name!r}: ...}} or "
            f"--param {name}=..."
        )

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    @functools.cached_property
    def entry(self) -> FunctionType | None:
        """The Python function in which a trial starts, behind any method, object or partial."""
        function: Any = self.function
        while isinstance(function, functools.partial):
            function = function.func
        if not inspect.isroutine(function):
            function = getattr(function, "__init__" if isinstance(function, type) else "__call__")
        function = inspect.unwrap(getattr(function, "__func__", function))
        return function if isinstance(function, FunctionType) else None

    @property
    def package(self) -> str:
        return str(self.entry and self.entry.__module__).partition(".")[0]

    @property
    def place(self) -> Place:
        if self.entry is None:
            return Place("<unknown>", 0)
        return Place(self.entry.__code__.co_filename, self.entry.__code__.co_firstlineno)

    def owns(self, thing: Any) -> bool:
        """Whether a function, class or module is the user's own, rather than a library's.

        The model's own package counts as the user's even when it is installed.
        """
        if isinstance(thing, FunctionType):
            return self.owns_code(thing.__code__, thing.__globals__)
        module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
        home = thing if isinstance(thing, ModuleType) else sys.modules.get(module)
        return self._owns_module(module, getattr(home, "__file__", None) or "")

    def owns_code(self, code: CodeType, names: Mapping[str, Any]) -> bool:
        """Whether code that runs with these globals is the user's own."""
        return self._owns_module(names.get("__name__"), code.co_filename)

    def _owns_module(self, module: str | None, file: str) -> bool:
        package = str(module).partition(".")[0]
        if package == "oddsmith":
            return str(module).startswith(GAMES)
        if self.entry and package not in ("random", "numpy") and package == self.package:
            return True
        if file or package == "__main__":
            return not file or not in_library(file)
        # A module without a file is usually written in C if its name starts with an underscore.
        return package not in sys.stdlib_module_names and not package.startswith("_")

    def shell_words(self) -> list[str] | None:
        """The model and its parameters as shell arguments, or None if they cannot be written so."""
        if described_in := getattr(self.function, "__file__", None):
            return [short_path(described_in)]
        file = self.place.file
        at_top_level = getattr(self.entry, "__globals__", {}).get(self.name) is self.function
        if not (
            at_top_level and self._is_literal and file.endswith(".py") and os.path.isfile(file)
        ):
            return None
        options = [("--param", f"{name}={value!r}") for name, value in self.params.items()]
        return [f"{short_path(file)}:{self.name}", *(word for pair in options for word in pair)]

    def python_arguments(self) -> str:
        params = f", params={self.params if self._is_literal else '...'}" if self.params else ""
        return f"{self.name if self.name.isidentifier() else 'model'}{params}"

    def replay_command(self, seed: int, trial: int, options: Mapping[str, Any]) -> str:
        """How to replay a trial: in the shell if the model can be named there, else in Python."""
        keywords = {"seed": seed, "trial": trial, **options}
        if words := self.shell_words():
            for name, value in keywords.items():
                flag = [] if name == "antithetic" else ["any" if value is True else str(value)]
                words += [f"--{name}", *flag]
            return command_text(["oddsmith", "replay", *words])
        given = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
        return f"od.replay({self.python_arguments()}, {given})"

    @property
    def _is_literal(self) -> bool:
        return all(map(_is_literal, self.params.values()))


def _parameters_of(function: Any) -> list[inspect.Parameter]:
    """A function's parameters.

    A `*args` wrapper made without `functools.wraps` counts as having none if the one function that
    it wraps has none.
    """
    try:
        parameters = [*inspect.signature(function).parameters.values()]
    except ValueError:  # a builtin
        return []
    if isinstance(function, FunctionType) and parameters and str(parameters[0]).startswith("*"):
        held = (outer_value(function, name) for name in function.__code__.co_freevars)
        wrapped = [each for each in held if isinstance(each, FunctionType) and each is not function]
        if len(wrapped) == 1 and not _parameters_of(wrapped[0]):
            return []
    return parameters


def _is_literal(value: object) -> bool:
    text = repr(value)
    try:
        return len(text) <= 200 and type(ast.literal_eval(text)) is type(value)
    except (ValueError, SyntaxError):
        return False
