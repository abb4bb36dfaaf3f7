"""An object's `__dict__`, for reading and setting its attributes by name."""

from typing import Any, ClassVar

from oddsmith.compiler.core.emitter import Emitter, Rule
from oddsmith.compiler.core.errors import Fault, Unsupported
from oddsmith.compiler.core.kinds import Record, Value
from oddsmith.compiler.core.merging import splitting
from oddsmith.compiler.library.attributes import by_name
from oddsmith.compiler.values.objects import Instance, check_changeable, kind_of

_ADVICE = "name the attributes, or keep them in a dict"


class _Attributes(dict[str, Any]):
    """The class under which the methods of a `Namespace` are listed."""


class Namespace(Record):
    """An object's `__dict__`, whose one part is the object.

    Compiled code does not record the order of attributes, so they cannot be listed.
    """

    has_subject: ClassVar[bool] = True
    python_type: ClassVar[type] = _Attributes

    def plain(self, code: Emitter, value: Value) -> Value:
        raise Unsupported("uses all of an object's `__dict__`", _ADVICE)

    def __str__(self) -> str:
        return "an object's `__dict__`"


@splitting()
def _vars(code: Emitter, owner: Value, /) -> Value:
    if not isinstance(kind := owner.kind, Instance) or any(
        getattr(base, "__slots__", ()) or not cls.__dictoffset__
        for cls in kind.classes
        for base in cls.__mro__
    ):
        raise Unsupported(f"uses the `__dict__` of {kind}", _ADVICE)
    return Namespace.of(owner)


def _get_item(code: Emitter, namespace: Value, key: Value, /) -> Value:
    (owner,) = namespace.parts

    def missing() -> Value:
        raise Fault("looks up a key that is not there", KeyError)

    return by_name(code, owner, key, lambda name: kind_of(owner).get(code, owner, name, missing))


def _set_item(code: Emitter, namespace: Value, key: Value, content: Value, /) -> None:
    (owner,) = namespace.parts
    check_changeable(code, owner)
    by_name(code, owner, key, lambda name: kind_of(owner).set(code, owner, name, content))


def _get(namespace: Any, key: str, default: Any = None, /) -> Any:
    try:
        return namespace[key]
    except KeyError:
        return default


def _update(namespace: Any, /, *sources: Any, **named: Any) -> None:
    for key, content in dict(*sources, **named).items():
        namespace[key] = content


METHODS: dict[type, dict[str, Any]] = {
    _Attributes: {
        "__getitem__": Rule(_get_item),
        "__setitem__": Rule(_set_item),
        "get": _get,
        "update": _update,
    }
}
FUNCTIONS: dict[Any, Any] = {vars: _vars}
