"""The progress bar of a notebook."""

import html
import sys
import time
from typing import Any

_FIRST_SHOWN, _SECONDS_APART = 1.0, 0.2


class NotebookBar:
    """A `progress` function that shows a bar in a Jupyter cell, once the work has taken a second.

    Anywhere else it does nothing. Use it in a `with` block, which clears the bar.
    """

    def __init__(self) -> None:
        shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
        self._is_in_notebook = hasattr(shell, "kernel")
        self._due, self._handle = time.monotonic() + _FIRST_SHOWN, None

    def __call__(self, done: int, expected: int, unit: str = "trials") -> None:
        if self._is_in_notebook and time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_APART
            value = f' value="{done / expected:.4f}"' if done < expected else ""
            text = f"{done:,} {unit}"
            self._show(f"<progress{value}></progress> {html.escape(text)}", text)

    def __enter__(self) -> "NotebookBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._handle:
            self._show("", "")

    def _show(self, markup: str, text: str) -> None:
        bundle, handle = {"text/html": markup, "text/plain": text}, self._handle
        display: Any = sys.modules["IPython.display"].display
        if handle:
            handle.update(bundle, raw=True)
        else:
            self._handle = display(bundle, raw=True, display_id=True)
