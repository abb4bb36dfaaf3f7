"""Commands that users can paste into their own shell."""

import re
import shlex
import sys
from collections.abc import Iterable


def command_text(words: Iterable[str]) -> str:
    return " ".join(map(_for_windows, words)) if sys.platform == "win32" else shlex.join(words)


def _for_windows(word: str) -> str:
    """Double quotation marks are the only ones that cmd and PowerShell both know."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    if "$" in word or "`" in word:  # PowerShell expands these inside double quotes
        return "'{}'".format(re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word))
    doubled = re.sub(r'(\\*)("|$)', r"\1\1\2\2", word)  # by the rules of the C runtime
    return f'"{doubled}"'
