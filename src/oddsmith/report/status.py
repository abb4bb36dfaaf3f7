"""The verdict of a check or a test, which sets a page's colour and a command's exit status."""

from typing import Literal

Status = Literal["pass", "fail", "inconclusive"]
