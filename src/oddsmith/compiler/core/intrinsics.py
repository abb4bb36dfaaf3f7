"""The few things that twins need beyond Python. Compiled code has a rule for each.

These definitions say what they mean, and let a twin be tested without compiling it.
"""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

Twin = TypeVar("Twin", bound=Callable[..., Any])


class HandOver(BaseException):
    """Compiled code would leave this trial to the interpreter."""


def require(condition: object, reason: str) -> None:
    """Hand the trial over unless the condition holds. The reason completes "it ..."."""
    if not condition:
        raise HandOver(reason)


def hand_over(reason: str) -> NoReturn:
    """Hand the trial over.

    Use it where Python would raise an exception with its work half done, and the twin would not
    leave the same state behind.
    """
    raise HandOver(reason)


def likely(condition: object) -> bool:
    """Tells LLVM that a condition nearly always holds, so that it optimises for that branch."""
    return bool(condition)


def rare(twin: Twin) -> Twin:
    """Marks a twin whose calls are few or long, so that it is not worth inlining."""
    vars(twin)["is_rare"] = True
    return twin


def unchecked(twin: Twin) -> Twin:
    """Marks a twin whose `+`, `-` and `*` work on positions and sizes, which cannot overflow."""
    vars(twin)["is_unchecked"] = True
    return twin


def code_at(text: str, position: int) -> int:
    """`ord(text[position])`, where the position is known to be from 0 to the last."""
    return ord(text[position])


def text_of(codes: list[int]) -> str:
    """The string of these code points."""
    return "".join(map(chr, codes))


def product_error(a: float, b: float) -> float:
    """The exact rounding error of the float product `a * b`."""
    (p, q), (r, s), (t, u) = (each.as_integer_ratio() for each in (a, b, a * b))
    return (p * r * u - t * q * s) / (q * s * u)
