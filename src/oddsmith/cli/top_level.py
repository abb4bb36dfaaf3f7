"""Detects a script whose top level runs its own simulation, or draws numbers without a seed."""

import _thread
import inspect
import pickle
import random
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oddsmith.cli.console import complain
from oddsmith.model.places import Place

USE_A_GUARD = (
    'Put the part that runs the script under `if __name__ == "__main__":`, so that oddsmith can '
    "load its functions without running it."
)
PATIENCE, LIMIT = 2.0, 10.0  # seconds before a warning, and before a loop of trials is stopped
_POLL_SECONDS = 0.05


class TopLevelLoop(Exception):
    """A script's top level was stopped because it kept calling the model in its own loop."""


@contextmanager
def watching_top_level(file: str, model: str) -> Iterator[None]:
    """Warn if a script loads slowly, and stop it if it is calling `model` in its own loop.

    Any other slow top level may go on, since it could be building a table.
    """
    loaded, thread, stopped_at = threading.Event(), threading.get_ident(), list[Place]()

    def watch() -> None:
        started, is_told, wait = time.monotonic(), False, PATIENCE
        while not loaded.wait(wait):
            frames = [it for it, _ in traceback.walk_stack(sys._current_frames()[thread])]
            if not (own := [each for each in frames if each.f_code.co_filename == file]):
                continue
            place, wait = Place(file, own[-1].f_lineno), _POLL_SECONDS
            if not is_told and "import" not in place.text.split():
                complain(f"The script's top level is still running, at {place}. {USE_A_GUARD}")
                is_told = True
            calls = (it.f_code for it in own if it.f_code.co_name == model)
            is_playing = any("rng" not in inspect.getargs(it).args for it in calls)
            if (
                is_playing
                and thread == threading.main_thread().ident
                and time.monotonic() - started > LIMIT
            ):
                stopped_at.append(place)
                _thread.interrupt_main()
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except KeyboardInterrupt:
        if not stopped_at:
            raise
        raise TopLevelLoop(
            f"{stopped_at[0]} plays {model} in a loop of its own. {USE_A_GUARD}"
        ) from None
    finally:
        loaded.set()


@contextmanager
def noting_draws(path: Path, source: bytes) -> Iterator[None]:
    """Warn if the block draws from the global generators, and the script never seeds them."""
    import numpy as np  # imported late, so that other commands start quickly

    def states() -> object:
        return random.getstate(), pickle.dumps(np.random.get_state())

    before = states()
    yield
    if states() != before and b"seed(" not in source:
        complain(
            f"The top level of {path} draws random numbers without a seed. If trials use them, the "
            "result holds for those numbers only, and cannot be repeated. Draw them in the trial, "
            "or give the script a seed."
        )
