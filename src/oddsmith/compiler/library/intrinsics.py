"""The few things that twins need beyond Python. Compiled code has a rule for each.

These definitions say what they mean, and let a twin be tested without compiling it.
"""


class HandOver(BaseException):
    """Compiled code would leave this trial to the interpreter."""


def require(condition: object, reason: str) -> None:
    """Hand the trial over unless the condition holds. The reason completes "it ..."."""
    if not condition:
        raise HandOver(reason)


def code_at(text: str, position: int) -> int:
    """`ord(text[position])`, where the position is known to be from 0 to the last."""
    return ord(text[position])


def text_of(codes: list[int]) -> str:
    """The string of these code points."""
    return "".join(map(chr, codes))


def product_error(a: float, b: float) -> float:
    """What rounding `a * b` to a float loses, exactly."""
    (p, q), (r, s), (t, u) = (each.as_integer_ratio() for each in (a, b, a * b))
    return (p * r * u - t * q * s) / (q * s * u)
