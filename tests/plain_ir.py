"""Runs the compiler's IR one statement at a time, to compare what was read with Python itself."""

import builtins
import inspect
from types import CellType, FunctionType

from oddsmith.model.reading import ir
from oddsmith.model.reading.liveness import live_variables
from oddsmith.model.reading.reader import read

_END = object()


def interpreted(function):
    """The function, and those that it defines, as run from their IR."""
    code = function.__code__
    # A comprehension's parameter is not an identifier, so it has no signature.
    signature = None if ".0" in code.co_varnames else inspect.signature(function)

    def call(*arguments, **keywords):
        if signature:
            bound = signature.bind(*arguments, **keywords)
            bound.apply_defaults()
        values = bound.arguments if signature else {".0": arguments[0]}
        cells = {name: CellType(value) for name, value in values.items()}
        cells |= zip(code.co_freevars, function.__closure__ or (), strict=True)
        running = _run(read(code), cells, function.__globals__)
        if code.co_flags & inspect.CO_GENERATOR:
            return _generated(running)
        return _result(next(running))

    return call


def _generated(running):
    while (event := next(running))[0] == "yield":
        yield event[1]
    return _result(event)


def _result(event):
    if event[0] == "raise":
        raise event[1]
    return event[1]


def _run(routine, cells, names):
    """Yields what the function yields, returns or raises. It forgets whatever is not live."""

    def get(name):
        try:
            return cells[name].cell_contents
        except (KeyError, ValueError):
            assert not name.startswith("$")
            raise NameError(name) from None

    def put(name, value):
        cells.setdefault(name, CellType()).cell_contents = value

    label, error, shared = 0, None, {*routine.cells, *routine.code.co_freevars}
    while True:
        block = routine.blocks[label]
        for name in cells.keys() - live_variables(routine)[label] - shared:
            del cells[name]
        try:
            for statement in block.statements:
                match statement:
                    case ir.Const(_, target, value):
                        put(target, value)
                    case ir.Copy(_, target, source):
                        put(target, get(source))
                    case ir.Unbind(_, variable):
                        del cells[variable].cell_contents
                    case ir.NewCell(_, variable):
                        cells[variable] = CellType()
                    case ir.Global(_, target, name):
                        put(target, eval(name, {"__builtins__": builtins}, names))
                    case ir.Apply(_, target, function, arguments):
                        put(target, function(*map(get, arguments)))
                    case ir.Call(_, target, callee, arguments, keywords, star, double_star):
                        named = {name: get(each) for name, each in keywords}
                        rest = get(star) if star else ()
                        more = get(double_star) if double_star else {}
                        put(target, get(callee)(*map(get, arguments), *rest, **named, **more))
                    case ir.MakeFunction(_, target, code, captured, defaults, keywords):
                        closure = tuple(cells.setdefault(name, CellType()) for name in captured)
                        made = FunctionType(code, names, None, defaults and get(defaults), closure)
                        made.__kwdefaults__ = {name: get(each) for name, each in keywords}
                        put(target, interpreted(made))
                    case ir.Caught(_, target):
                        put(target, error)
                    case ir.Jump(_, label):
                        pass
                    case ir.Branch(_, condition, if_true, if_false):
                        label = if_true if get(condition) else if_false
                    case ir.Next(_, target, iterator, body, label):
                        if (item := next(get(iterator), _END)) is not _END:
                            put(target, item)
                            label = body
                    case ir.Yield(_, value, label):
                        yield "yield", get(value)
                    case ir.Return(_, value):
                        yield "return", get(value)
                    case ir.Raise(_, raised):
                        raise get(raised)
                    case _:
                        raise SystemExit(statement)
        except Exception as caught:
            error, label = caught, block.handler
        if label is None:
            yield "raise", error
