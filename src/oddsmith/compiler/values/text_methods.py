"""The methods of `str`.

Making a string is costly, so these work on code points and make each result once.
"""

from collections.abc import Callable
from operator import index
from typing import Any

from oddsmith.compiler.core.intrinsics import code_at, require, text_of

Bound = int | None

PLUS, MINUS, POINT, ZERO = map(ord, "+-.0")
_LINE_FEED, _RETURN = map(ord, "\n\r")
POWERS_OF_TEN = tuple(float(10**power) for power in range(23))  # all that a float holds exactly

# Categories of characters. They are bits, so that one test covers several.
OTHER, DIGIT, UPPER, LOWER, CASELESS = 1, 2, 4, 8, 16
_CASED = UPPER | LOWER
_CASE_OFFSET = 32

# The first and last code point, and the category. All are printable, none is a digit, and the two
# cases of a letter are `_CASE_OFFSET` apart.
_RANGES = (
    (0x2500, 0x2775, OTHER),  # shapes, suits, dice and chess pieces
    (0x4E00, 0x9FFF, CASELESS),  # CJK ideographs
    (0x3041, 0x3096, CASELESS),  # hiragana
    (0x30A1, 0x30FA, CASELESS),  # katakana
    (0x30FB, 0x30FB, OTHER),
    (0x30FC, 0x30FF, CASELESS),
    (0x3001, 0x3004, OTHER),  # CJK punctuation
    (0x3008, 0x3020, OTHER),
    (0xAC00, 0xD7A3, CASELESS),  # Hangul
    (0xA1, 0xA9, OTHER),  # Latin-1
    (0xAE, 0xB1, OTHER),
    (0xB6, 0xB8, OTHER),
    (0xC0, 0xD6, UPPER),
    (0xD7, 0xD7, OTHER),
    (0xD8, 0xDE, UPPER),
    (0xE0, 0xF6, LOWER),
    (0xF7, 0xF7, OTHER),
    (0xF8, 0xFE, LOWER),
    (0x410, 0x42F, UPPER),  # Cyrillic
    (0x430, 0x44F, LOWER),
    (0x2010, 0x2027, OTHER),  # punctuation
    (0x2030, 0x205E, OTHER),
    (0x20A0, 0x20C0, OTHER),  # currencies
    (0x2190, 0x2426, OTHER),  # arrows and mathematics
    (0x2794, 0x2B73, OTHER),
    (0xFE00, 0xFE0F, OTHER),  # variation selectors, which follow many emoji
    (0x1F000, 0x1F02B, OTHER),  # mahjong tiles
    (0x1F030, 0x1F093, OTHER),  # dominoes
    (0x1F0A0, 0x1F0AE, OTHER),  # playing cards
    (0x1F0B1, 0x1F0BF, OTHER),
    (0x1F0C1, 0x1F0CF, OTHER),
    (0x1F0D1, 0x1F0F5, OTHER),
    (0x1F300, 0x1F6D7, OTHER),  # emoji
    (0x1F7E0, 0x1F7EB, OTHER),
    (0x1F900, 0x1FA53, OTHER),
    (0x1FA90, 0x1FAAC, OTHER),
)
_WIDE_SPACES = (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


def is_space(code: int) -> bool:
    if code < 128:
        return 9 <= code <= 13 or 28 <= code <= 32
    return 0x2000 <= code <= 0x200A or code in _WIDE_SPACES


def category(code: int) -> int:
    """Hands the trial over for a character that is not ASCII, white space or in `_RANGES`."""
    if code >= 128:
        return _wide_category(code)
    if 97 <= code <= 122:
        return LOWER
    return UPPER if 65 <= code <= 90 else DIGIT if 48 <= code <= 57 else OTHER


def _wide_category(code: int) -> int:
    for first, last, found in _RANGES:
        if first <= code <= last:
            return found
    require(
        is_space(code),
        "needs the Unicode properties of a rare character; look it up in a dict of your own",
    )
    return OTHER


def _length(text: str) -> int:
    if not isinstance(text, str):
        raise TypeError
    return len(text)


def codes_of(text: str) -> list[int]:
    return [code_at(text, position) for position in range(len(text))]


def _extend(codes: list[int], text: str, start: int, end: int) -> None:
    for position in range(start, end):
        codes.append(code_at(text, position))


# Searching


def _window(text: str, start: Bound, end: Bound) -> tuple[int, int]:
    """The bounds of a search.

    Unlike a slice's start, this one may lie beyond the text, where not even "" is found.
    """
    low = 0 if start is None else _position(text, index(start))
    return low, len(text) if end is None else min(_position(text, index(end)), len(text))


def _position(text: str, bound: int) -> int:
    return bound if bound >= 0 else max(bound + len(text), 0)


def _occurs_at(text: str, part: str, position: int) -> bool:
    """Whether `part` occurs at this position. The caller ensures that it fits there."""
    offset = 0
    while offset < len(part) and code_at(text, position + offset) == code_at(part, offset):
        offset += 1
    return offset == len(part)


def _first(text: str, part: str, start: int, end: int) -> int:
    if _length(part) != 1:
        return _first_of_any_length(text, part, start, end)
    code = code_at(part, 0)
    for position in range(start, end):
        if code_at(text, position) == code:
            return position
    return -1


def _first_of_any_length(text: str, part: str, start: int, end: int) -> int:
    for position in range(start, end - len(part) + 1):
        if _occurs_at(text, part, position):
            return position
    return -1


def _last(text: str, part: str, start: int, end: int) -> int:
    for position in range(end - _length(part), start - 1, -1):
        if _occurs_at(text, part, position):
            return position
    return -1


def contains(text: str, part: str, /) -> bool:
    return _first(text, part, 0, len(text)) >= 0


def find(text: str, part: str, start: Bound = None, end: Bound = None, /) -> int:
    low, high = _window(text, start, end)
    return _first(text, part, low, high)


def rfind(text: str, part: str, start: Bound = None, end: Bound = None, /) -> int:
    low, high = _window(text, start, end)
    return _last(text, part, low, high)


def index_(text: str, part: str, start: Bound = None, end: Bound = None, /) -> int:
    if (position := find(text, part, start, end)) < 0:
        raise ValueError
    return position


def rindex(text: str, part: str, start: Bound = None, end: Bound = None, /) -> int:
    if (position := rfind(text, part, start, end)) < 0:
        raise ValueError
    return position


def count(text: str, part: str, start: Bound = None, end: Bound = None, /) -> int:
    low, high = _window(text, start, end)
    found = 0
    while (position := _first(text, part, low, high)) >= 0:
        found += 1
        low = position + max(len(part), 1)
    return found


def _has_affix(text: str, affix: Any, start: Bound, end: Bound, at_end: bool) -> bool:
    low, high = _window(text, start, end)
    for part in affix if isinstance(affix, tuple) else (affix,):
        last = high - _length(part)
        if last >= low and _occurs_at(text, part, last if at_end else low):
            return True
    return False


def startswith(text: str, prefix: Any, start: Bound = None, end: Bound = None, /) -> bool:
    return _has_affix(text, prefix, start, end, False)


def endswith(text: str, suffix: Any, start: Bound = None, end: Bound = None, /) -> bool:
    return _has_affix(text, suffix, start, end, True)


def order(a: str, b: str) -> int:
    """-1 if `a` sorts first, 1 if `b` does, and 0 if they are equal."""
    for position in range(min(len(a), len(b))):
        if code_at(a, position) != code_at(b, position):
            return -1 if code_at(a, position) < code_at(b, position) else 1
    return -1 if len(a) < len(b) else 1 if len(a) > len(b) else 0


# Cutting


def _check_separator(separator: str) -> None:
    if _length(separator) == 0:
        raise ValueError


def split(text: str, /, sep: str | None = None, maxsplit: int = -1) -> list[str]:
    limit = index(maxsplit)
    if sep is None:
        return _words(text, limit)
    _check_separator(sep)
    pieces: list[str] = []
    start = 0
    while len(pieces) != limit and (position := _first(text, sep, start, len(text))) >= 0:
        pieces.append(text[start:position])
        start = position + len(sep)
    pieces.append(text[start:])
    return pieces


def _words(text: str, limit: int) -> list[str]:
    words: list[str] = []
    start = 0
    while start < len(text):
        end = start + 1
        if not is_space(code_at(text, start)):
            while end < len(text) and (len(words) == limit or not is_space(code_at(text, end))):
                end += 1
            words.append(text[start:end])
        start = end
    return words


def rsplit(text: str, /, sep: str | None = None, maxsplit: int = -1) -> list[str]:
    backwards = split(_reversed(text), None if sep is None else _reversed(sep), maxsplit)
    return [_reversed(piece) for piece in reversed(backwards)]


def _reversed(text: str) -> str:
    return text_of([code_at(text, position) for position in range(_length(text) - 1, -1, -1)])


def splitlines(text: str, /, keepends: bool = False) -> list[str]:
    require(isinstance(keepends, int), "calls splitlines with a flag that is not a bool")
    lines = []
    start = position = 0
    while position < len(text):
        code = code_at(text, position)
        end = position + 1
        if 10 <= code <= 13 or 28 <= code <= 30 or code in (0x85, 0x2028, 0x2029):
            if code == _RETURN and end < len(text) and code_at(text, end) == _LINE_FEED:
                end += 1
            lines.append(text[start : end if keepends else position])
            start = end
        position = end
    if start < len(text):
        lines.append(text[start:])
    return lines


def partition(text: str, separator: str, /) -> tuple[str, str, str]:
    _check_separator(separator)
    if (position := _first(text, separator, 0, len(text))) < 0:
        return text, "", ""
    return text[:position], separator, text[position + len(separator) :]


def rpartition(text: str, separator: str, /) -> tuple[str, str, str]:
    _check_separator(separator)
    if (position := _last(text, separator, 0, len(text))) < 0:
        return "", "", text
    return text[:position], separator, text[position + len(separator) :]


def _is_among(code: int, characters: str | None) -> bool:
    if characters is None:
        return is_space(code)
    position = 0
    while position < len(characters) and code_at(characters, position) != code:
        position += 1
    return position < len(characters)


def _stripped(text: str, characters: str | None, left: bool, right: bool) -> str:
    if characters is not None and not isinstance(characters, str):
        raise TypeError
    start, end = 0, len(text)
    while left and start < end and _is_among(code_at(text, start), characters):
        start += 1
    while right and start < end and _is_among(code_at(text, end - 1), characters):
        end -= 1
    return text if end - start == len(text) else text[start:end]


def strip(text: str, characters: str | None = None, /) -> str:
    return _stripped(text, characters, True, True)


def lstrip(text: str, characters: str | None = None, /) -> str:
    return _stripped(text, characters, True, False)


def rstrip(text: str, characters: str | None = None, /) -> str:
    return _stripped(text, characters, False, True)


def removeprefix(text: str, prefix: str, /) -> str:
    start = _length(prefix)
    return text[start:] if start <= len(text) and _occurs_at(text, prefix, 0) else text


def removesuffix(text: str, suffix: str, /) -> str:
    end = len(text) - _length(suffix)
    return text[:end] if end >= 0 and _occurs_at(text, suffix, end) else text


# Building


def join(separator: str, pieces: list[str], /) -> str:
    codes: list[int] = []
    for number, piece in enumerate(pieces):
        if number:
            _extend(codes, separator, 0, len(separator))
        _extend(codes, piece, 0, _length(piece))
    return text_of(codes)


def replace(text: str, old: str, new: str, limit: int = -1, /) -> str:
    step, new_length, left = max(_length(old), 1), _length(new), index(limit)
    codes: list[int] = []
    copied = start = 0
    while left and (position := _first(text, old, start, len(text))) >= 0:
        _extend(codes, text, copied, position)
        _extend(codes, new, 0, new_length)
        copied, start, left = position + len(old), position + step, left - 1
    if start == 0:
        return text
    _extend(codes, text, copied, len(text))
    return text_of(codes)


def repeated(text: str, times: int, /) -> str:
    return text_of(codes_of(text) * index(times))


def padded(codes: list[int], fill: int, before: int, after: int) -> str:
    if before <= 0 and after <= 0:
        return text_of(codes)
    return text_of([fill] * before + codes + [fill] * after)


def _fill_code(fill: str) -> int:
    if _length(fill) != 1:
        raise TypeError
    return code_at(fill, 0)


def ljust(text: str, width: int, fill: str = " ", /) -> str:
    return padded(codes_of(text), _fill_code(fill), 0, index(width) - len(text))


def rjust(text: str, width: int, fill: str = " ", /) -> str:
    return padded(codes_of(text), _fill_code(fill), index(width) - len(text), 0)


def center(text: str, width: int, fill: str = " ", /) -> str:
    spare = max(index(width) - len(text), 0)
    before = (spare + index(width) % 2) // 2  # an odd space goes first only if the width is odd
    return padded(codes_of(text), _fill_code(fill), before, spare - before)


def zfill(text: str, width: int, /) -> str:
    spare = max(index(width) - len(text), 0)
    codes = [ZERO] * spare
    _extend(codes, text, 0, len(text))
    if len(text) and codes[spare] in (PLUS, MINUS):
        codes[0], codes[spare] = codes[spare], codes[0]
    return text_of(codes)


# Case and classes of characters


def _recased(text: str, at_start: int, in_word: int, after_word: int) -> str:
    """Each argument gives the categories whose case is swapped at such a position."""
    codes = codes_of(text)
    swapped = at_start
    for position in range(len(codes)):
        found = category(codes[position])
        if found & swapped:
            codes[position] += _CASE_OFFSET if found == UPPER else -_CASE_OFFSET
        swapped = in_word if found & _CASED else after_word
    return text_of(codes)


def upper(text: str, /) -> str:
    return _recased(text, LOWER, LOWER, LOWER)


def lower(text: str, /) -> str:
    return _recased(text, UPPER, UPPER, UPPER)


def swapcase(text: str, /) -> str:
    return _recased(text, _CASED, _CASED, _CASED)


def capitalize(text: str, /) -> str:
    return _recased(text, LOWER, UPPER, UPPER)


def title(text: str, /) -> str:
    return _recased(text, LOWER, UPPER, LOWER)


def _categories(text: str) -> int:
    found = 0
    for position in range(len(text)):
        found |= category(code_at(text, position))
    return found


def isdigit(text: str, /) -> bool:
    return _categories(text) == DIGIT


def isnumeric(text: str, /) -> bool:
    found = _categories(text)
    require(not found & CASELESS, "asks whether CJK text is numeric")
    return found == DIGIT


def isalpha(text: str, /) -> bool:
    return len(text) > 0 and not _categories(text) & (OTHER | DIGIT)


def isalnum(text: str, /) -> bool:
    return len(text) > 0 and not _categories(text) & OTHER


def isupper(text: str, /) -> bool:
    return _categories(text) & _CASED == UPPER


def islower(text: str, /) -> bool:
    return _categories(text) & _CASED == LOWER


def isspace(text: str, /) -> bool:
    for position in range(len(text)):
        if not is_space(code_at(text, position)):
            return False
    return len(text) > 0


METHODS: dict[str, Callable[..., Any]] = {
    "capitalize": capitalize,
    "casefold": lower,  # they differ only for characters that `category` hands over
    "center": center,
    "count": count,
    "endswith": endswith,
    "find": find,
    "index": index_,
    "isalnum": isalnum,
    "isalpha": isalpha,
    "isdecimal": isdigit,  # these also differ only for characters that `category` hands over
    "isdigit": isdigit,
    "islower": islower,
    "isnumeric": isnumeric,
    "isspace": isspace,
    "isupper": isupper,
    "ljust": ljust,
    "lower": lower,
    "lstrip": lstrip,
    "partition": partition,
    "removeprefix": removeprefix,
    "removesuffix": removesuffix,
    "replace": replace,
    "rfind": rfind,
    "rindex": rindex,
    "rjust": rjust,
    "rpartition": rpartition,
    "rsplit": rsplit,
    "rstrip": rstrip,
    "split": split,
    "splitlines": splitlines,
    "startswith": startswith,
    "strip": strip,
    "swapcase": swapcase,
    "title": title,
    "upper": upper,
    "zfill": zfill,
    "__contains__": contains,
    "__mul__": repeated,
    "__rmul__": repeated,
}
