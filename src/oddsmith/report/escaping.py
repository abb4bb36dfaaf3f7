"""Escapes users' text, so that a terminal or a spreadsheet cannot run it."""

import re

# Control characters, and the marks that reorder a line. Joiners and odd spaces are harmless.
_STEERING = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text with its control characters escaped, so that it cannot control a terminal."""
    return _STEERING.sub(lambda match: repr(match[0])[1:-1], text)


def on_one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def for_spreadsheets(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. A plain number needs no guard."""
    is_risky = text.lstrip().startswith(
        ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
    )
    guard = "'" if is_risky and not re.fullmatch(r"[-+]\d+(\.\d+)?", text) else ""
    return guard + printable(text)
