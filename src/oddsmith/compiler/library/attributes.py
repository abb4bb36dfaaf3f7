"""Attribute access, `match` patterns, and the builtins that ask about classes."""

import operator
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from types import ModuleType, NoneType
from typing import Any, ClassVar

import numpy as np

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import CHANGES_SHARED, Fault, Unsupported
from oddsmith.compiler.core.kinds import NONE, Foreign, Known, Record, Value, members_of
from oddsmith.compiler.core.members import Method, bind, find, special
from oddsmith.compiler.core.merging import cases, choose, is_one_of, merged, splitting
from oddsmith.compiler.library import output
from oddsmith.compiler.values import exceptions, scratch, tuples
from oddsmith.compiler.values.enums import Member
from oddsmith.compiler.values.iterators import is_iterator
from oddsmith.compiler.values.memory import Struct
from oddsmith.compiler.values.numbers import BOOL
from oddsmith.compiler.values.objects import Instance
from oddsmith.compiler.values.tuples import Tuple
from oddsmith.model.bytecode import MISSING
from oddsmith.model.reading import primitives


class Super(Record):
    """The result of `super()`. Its one part is the object or class that it is bound to.

    Its form is the class after which the search for a member starts.
    """

    has_subject: ClassVar[bool] = True
    python_type: ClassVar[type] = super

    def attribute(self, code: Emitter, value: Value, name: str) -> Value | None:
        (owner,) = value.parts
        if isinstance(owner.constant, type):
            return code.constant(
                code.compilation.once(
                    (owner.constant, self.form, name),
                    lambda: getattr(super(self.form, owner.constant), name),
                )
            )

        def bound(each: Value, member: Any) -> Value:
            if member is MISSING:
                raise Fault(f"reads `.{name}` of super(), which has none", AttributeError)
            return bind(code, each, member)

        def member(cls: type) -> Any:
            if not issubclass(cls, self.form):
                raise Unsupported("calls super() with an object of another class")
            return find(code, cls, name, self.form)

        return owner.kind.by_class(code, owner, member, bound)


def _is_own(owner: Value, name: str) -> bool:
    """Whether an object that stays in Python has this attribute in its own `__dict__`."""
    is_hooked = isinstance(owner.kind.python_type.__getattribute__, types.FunctionType)
    if owner.constant is MISSING or is_hooked:
        raise Foreign(owner.kind.python_type).obstacle()
    return name in getattr(owner.constant, "__dict__", ())


def _attribute(code: Emitter, name: str, owner: Value) -> Value:
    kind, compilation = owner.kind, code.compilation
    if name == "__dict__":
        return code.call(vars, owner)
    if name == "__class__":
        return code.call(type, owner)
    if isinstance(owner.constant, ModuleType) and scratch.is_scratch(
        code, vars(owner.constant), name
    ):
        return scratch.get(code, vars(owner.constant), name)
    if isinstance(kind, Known) and isinstance(kind.thing, ModuleType | type | types.FunctionType):
        if hasattr(kind.thing, name):
            return code.constant(compilation.read(kind.thing, name))
    elif isinstance(kind, Known | Foreign) and kind != NONE and _is_own(owner, name):
        if compilation.cell((output.SKIPPED, name)).is_set:
            raise Unsupported(f"reads `.{name}`, which compiled trials do not update")
        return code.constant(compilation.read(owner.constant, name))
    elif isinstance(kind, Method):
        raise Unsupported(f"uses `.{name}` of {kind}", "keep that value in a variable of its own")
    elif found := kind.attribute(code, owner, name):
        return found
    elif isinstance(kind, Tuple) and kind.form and name in tuples.NAMED_METHODS:
        return Method.of(owner, form=tuples.NAMED_METHODS[name])
    elif (member := find(code, kind.python_type, name)) is not MISSING:
        if kind.python_type.__module__ != "builtins" or hasattr(kind.python_type, name):
            return bind(code, owner, member)
    elif isinstance(kind, Foreign):
        raise kind.obstacle()
    elif kind.python_type.__dictoffset__ and not isinstance(kind, Tuple | Member | Struct):
        raise Unsupported(f"uses `.{name}` of {kind}")
    raise Fault(f"reads `.{name}` of {kind}, which has none", AttributeError)


def by_name(
    code: Emitter, owner: Value, name: Value, then: Callable[[str], Any], is_reading: bool = False
) -> Value:
    """Call `then` with an attribute's name as a constant.

    A name that is known only at run time gets a branch for each attribute that the object may have.
    """
    if type(name.constant) is str:
        if name.constant.startswith("$"):  # reserved for the compiler's own fields
            raise Unsupported(f"names an attribute {name.constant!r}", "keep it in a dict")
        return code.constant(then(name.constant))
    classes = getattr(owner.kind, "classes", [owner.kind.python_type])
    members = {each for cls in classes for each in dir(cls)}
    fields = owner.kind.cells if isinstance(owner.kind, Instance) and is_reading else ()
    if isinstance(owner.constant, type | ModuleType):
        members = set(dir(owner.constant))
    if isinstance(owner.kind, Instance) and not is_reading:
        methods = {it for it in members for cls in classes if callable(getattr(cls, it, None))}
        members = {*members, *owner.kind.fields.mentioned(), *code.compilation.labels} - methods
    names = sorted(it for it in {*fields, *members} if not it.startswith(("__", "$", "_abc_")))
    unknown = "computes the name of an attribute that no line sets; keep such values in a dict"

    def missing() -> Value:
        code.guard(code.call(operator.not_, code.call(str.startswith, name, "_")).word, unknown)
        is_sure = is_reading and isinstance(owner.kind, Instance) and "__getattr__" not in members
        code.covers_every_path &= is_sure
        raise Fault(unknown, AttributeError if is_sure else None)

    arms = []
    for each in names:
        yes, no = code.block(), code.block()
        code.branch(code.call(operator.eq, name, each).word, yes, no)
        arms.append((each, yes, partial(then, each)))
        code.current = no
    return merged(code, [*arms, ("", code.current, missing)])


def _get(code: Emitter, owner: Value, name: Value, /, *default: Value) -> Value:
    if default:
        return code.call(_get_or, owner, name, *default)
    return cases(
        code,
        owner,
        lambda it: by_name(code, it, name, lambda each: _attribute(code, each, it), True),
    )


def _get_or(owner: Any, name: str, default: Any) -> Any:
    try:
        return getattr(owner, name)
    except AttributeError:
        return default


def _has(owner: Any, name: str, /) -> bool:
    try:
        getattr(owner, name)
    except AttributeError:
        return False
    return True


@splitting()
def _set(code: Emitter, owner: Value, name: Value, value: Value, /) -> None:
    kind = owner.kind
    if code.is_twin and isinstance(kind, Struct) and name.constant in kind.FIELDS:
        if buffer := kind.buffer(name.constant):
            code.facts.join(buffer, value.kind)
        kind.set(code, owner, name.constant, value.word)
    elif owner.constant is sys and name.constant in ("stdout", "stderr"):
        output.redirect(code, name.constant, value)
    elif isinstance(owner.constant, ModuleType):
        scratch.put(code, vars(owner.constant), name.constant, value)
    elif isinstance(kind, Known) and kind != NONE:
        raise Unsupported(CHANGES_SHARED)
    elif kind == NONE:
        raise Fault("sets an attribute of None")
    else:
        by_name(code, owner, name, lambda each: special(code, owner, "__setattr__", each, value))


@splitting()
def _delete(code: Emitter, owner: Value, name: Value, /) -> None:
    by_name(code, owner, name, lambda each: special(code, owner, "__delattr__", each))


def _check_is_plain_text(code: Emitter) -> None:
    if code.compilation.cell(np.str_).is_set:
        raise Unsupported("asks whether a string is NumPy's", "use isinstance(text, str)")


@splitting()
def _type(code: Emitter, value: Value, /) -> Value:
    tuples.check_is_one_class(code, cls := value.kind.python_type)
    if cls is str:
        _check_is_plain_text(code)
    if not isinstance(value.kind, Instance) and (
        cls.__module__.startswith("oddsmith.compiler") or issubclass(cls, Iterator)
    ):
        raise Unsupported(f"asks for the type of {value.kind}")
    return value.kind.by_class(code, value, lambda cls: cls, lambda _, cls: code.constant(cls))


def _classes(code: Emitter, value: Value) -> tuple[Any, ...]:
    if (parts := tuples.parts_of(code, value)) is not None:
        return tuple(cls for part in parts for cls in _classes(code, part))
    if value.constant is MISSING:
        raise Unsupported("computes the classes for `isinstance`", "name them")
    tuples.check_is_one_class(code, value.constant)
    return (value.constant,)


def _has_own_test(cls: Any) -> bool:
    test = type(cls).__instancecheck__ if isinstance(cls, type) else None
    is_pythons = getattr(test, "__module__", "abc") in ("abc", "typing")
    return not is_pythons or getattr(cls, "_is_protocol", False)


@splitting()
def _is_instance_of(code: Emitter, wanted: Value, value: Value) -> Any:
    classes = _classes(code, wanted)

    if any(map(_has_own_test, classes)):
        raise Unsupported("calls `isinstance` with a protocol", "use `hasattr`, or a base class")

    def fits(cls: type) -> bool:
        try:
            return issubclass(cls, classes)
        except TypeError:
            raise Unsupported(
                "calls `isinstance` with something other than a plain class"
            ) from None

    def test(each: Value) -> Any:
        if isinstance(each.kind, exceptions.Caught):
            return Value.of(BOOL, exceptions.is_among(code, each.word, classes))
        return each.kind.by_class(code, each, fits, lambda _, answer: code.constant(answer))

    members = members_of(value.kind)
    if fits(np.str_) != fits(str) and any(each.python_type is str for each in members):
        _check_is_plain_text(code)
    if any(map(is_iterator, members)) and any(
        it is not Iterator and isinstance(it, type) and issubclass(it, Iterator) for it in classes
    ):
        raise Unsupported("asks what class an iterator is of", "ask whether it is an Iterator")
    if any(isinstance(each, Instance | exceptions.Caught) for each in members):
        return cases(code, value, test)
    word = is_one_of(code, value, [each for each in members if fits(each.python_type)])
    return Value.of(BOOL, word) if word.integer is None else bool(word.integer)


@splitting(2)
def _is_subclass(code: Emitter, cls: Value, classes: Value, /) -> bool:
    if not isinstance(cls.constant, type):
        raise Fault(f"calls `issubclass` on {cls.kind}")
    return issubclass(cls.constant, _classes(code, classes))


def _either(code: Emitter, first: Value, second: Value, /) -> Value:
    """A union of types such as `int | None`, which compiled code can use only in `isinstance`."""
    classes = (NoneType if it.kind == NONE else it.constant for it in (first, second))
    if second.constant is MISSING or isinstance(second.constant, int | float | str):
        raise Unsupported("computes a union of types")
    key = tuple(classes)
    return code.constant(code.compilation.once((_either, key), lambda: reduce(operator.or_, key)))


@splitting(2)
def _match_class(code: Emitter, subject: Value, cls: Value, positional: Value, names: Value) -> Any:
    def collect(found: tuple[Value, ...]) -> Any:
        try:
            wanted = primitives.pattern_attributes(
                cls.constant, positional.constant, names.constant
            )
        except TypeError:
            raise Fault("has a class pattern with too many positional parts") from None
        if len(found) == len(wanted):
            return Tuple.of(*found)
        if (name := wanted[len(found)]) is None:
            return collect((*found, subject))
        has_it = code.call(hasattr, subject, name).word
        return choose(
            code, has_it, lambda: collect((*found, code.call(getattr, subject, name))), lambda: None
        )

    return choose(
        code, code.call(isinstance, subject, cls).word, partial(collect, ()), lambda: None
    )


def _match_keys(code: Emitter, subject: Value, keys: Value) -> Any:
    wanted = tuples.parts_of(code, keys) or ()

    def check(at: int) -> Any:
        if at == len(wanted):
            return Tuple.of(*(code.call(operator.getitem, subject, key) for key in wanted))
        is_there = code.call(operator.contains, subject, wanted[at]).word
        return choose(code, is_there, partial(check, at + 1), lambda: None)

    return check(0)


def _import(code: Emitter, *arguments: Value) -> Any:
    try:
        return primitives.imported(*(each.constant for each in arguments))
    except ImportError:
        raise Unsupported("imports a module that cannot be found") from None


METHODS: dict[type, dict[str, Any]] = {type: {"__or__": Rule(_either)}}
FUNCTIONS: dict[Any, Any] = {
    callable: splitting()(
        lambda code, it, /: it.kind.by_class(
            code,
            it,
            lambda cls: find(code, cls, "__call__") is not MISSING,
            lambda _, answer: code.constant(answer),
        )
    ),
    delattr: _delete,
    getattr: Rule(_get),
    hasattr: _has,
    isinstance: Rule(lambda code, value, classes, /: code.call(_is_instance_of, classes, value)),
    issubclass: _is_subclass,
    primitives.imported: Rule(_import),
    primitives.is_sequence: lambda it: isinstance(it, Sequence) and not isinstance(it, str),
    primitives.match_class: _match_class,
    primitives.match_keys: Rule(_match_keys),
    setattr: _set,
    super: splitting(2)(lambda code, cls, owner, /: Super.of(owner, form=cls.constant)),
    type: _type,
}
