"""The compiled twin of `model.scheme`: draws that go through a scheme's own methods."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from oddsmith.compiler.core.emitter import Emitter
from oddsmith.compiler.core.kinds import FLOAT, I64, INT, Value
from oddsmith.compiler.rules.lists import make_list
from oddsmith.compiler.rules.rng import SOURCE, Choices, open_stream
from oddsmith.model.scheme import NOWHERE, Scheme
from oddsmith.random.streams import MAIN


@dataclass(frozen=True)
class Under:
    """Stands in for the class `Choices`, in a program that has a scheme."""

    scheme: Scheme
    needs_ladders = True

    def __call__(self, code: Emitter, keys: Any) -> Choices:
        return _Schemed(code, keys, self.scheme)


class _Schemed(Choices):
    def __init__(self, code: Emitter, keys: Any, scheme: Scheme) -> None:
        super().__init__(code, keys)
        self._scheme = scheme

    def start(self, trial: Any) -> None:
        super().start(self.code.builder.udiv(trial, I64(self._scheme.sharing)))

    def begin(self, trial: Any) -> None:
        code = self.code
        self._state = make_list(code, [code.constant(each) for each in self._scheme.initial])
        main = Value.of(SOURCE, open_stream(code, MAIN).word)
        code.call(self._scheme.start, self._state, main, Value.of(INT, trial))

    def extras(self) -> list[Value]:
        code, rows = self.code, range(self._scheme.extras)
        code.call(self._scheme.finish, self._state)
        return [code.call(_item, self._state, row) for row in rows]

    def below(self, stream: Any, n: Any) -> Any:
        return self._through(_below, self._scheme.below, stream, Value.of(INT, n))

    def chance(self, stream: Any, p: Any) -> Any:
        return self._through(_chance, self._scheme.chance, stream, Value.of(FLOAT, p))

    def draw(self, stream: Any, table: Value) -> Any:
        return self._through(_pick, self._scheme.pick, stream, table, table.parts[2])

    def bits(self, stream: Any) -> Any:
        return self._through(_bits, self._scheme.bits, stream)

    def _through(self, route: Any, method: Any, stream: Any, *arguments: Value) -> Any:
        code, name = self.code, self._scheme.stream
        site = code.constant(self._scheme.site(code.drawing_place))
        if name is not None:
            is_named = code.builder.icmp_unsigned("==", stream, open_stream(code, name).word)
            site = Value.of(INT, code.builder.select(is_named, site.word, I64(NOWHERE)))
        source = Value.of(SOURCE, stream)
        return code.call(route, method, self._state, source, site, *arguments).word


def _item(state: list[float], row: int) -> float:
    return state[row] + 0.0


def _below(method: Callable[..., Any], state: Any, source: Any, site: int, n: int) -> Any:
    return source.below(n) if site == NOWHERE else method(state, source, site, n)


def _chance(method: Callable[..., Any], state: Any, source: Any, site: int, p: float) -> Any:
    return source.chance(p) if site == NOWHERE else method(state, source, site, p)


def _pick(
    method: Callable[..., Any], state: Any, source: Any, site: int, table: Any, ladder: Any
) -> Any:
    return source.pick(table) if site == NOWHERE else method(state, source, site, table, ladder)


def _bits(method: Callable[..., Any], state: Any, source: Any, site: int) -> Any:
    return source.bits() if site == NOWHERE else method(state, source, site)
