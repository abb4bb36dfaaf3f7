"""Timing on a noisy machine."""

import ctypes
import os
import platform
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import oddsmith as od

ROUNDS = 7
SECONDS = 0.4


def show_machine():
    print(f"{platform.machine()}, Python {platform.python_version()}, oddsmith {od.__version__}")


def best_seconds(contenders, rounds=ROUNDS):
    """Of each function. They take turns, so that a slow spell of the machine falls on all alike."""
    times = [{name: _seconds_of(each) for name, each in contenders.items()} for _ in range(rounds)]
    return {name: min(each[name] for each in times) for name in contenders}


def nanoseconds_each(contenders, first_count=1000):
    """The best time per item of each contender, a function of how many items to do."""
    counts = {name: _count_for(function, first_count) for name, function in contenders.items()}
    times = best_seconds({name: partial(contenders[name], count) for name, count in counts.items()})
    return {name: 1e9 * times[name] / count for name, count in counts.items()}


def _seconds_of(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def _count_for(function, count):
    function(count)  # compiles
    while (seconds := _seconds_of(partial(function, count))) < SECONDS / 4:
        count *= 4
    return max(1, int(count * SECONDS / seconds))


def c_library(name, **headers):
    """A C file of this folder, built at -O3 beside the given headers."""
    with tempfile.TemporaryDirectory() as folder:
        for header, text in headers.items():
            Path(folder, f"{header}.h").write_text(text)
        library = Path(folder, "peer.so")
        source = Path(__file__).with_name(name)
        compiler = os.environ.get("CC", "cc")
        subprocess.run(
            [compiler, "-O3", "-shared", "-fPIC", "-I", folder, source, "-o", library], check=True
        )
        return ctypes.CDLL(str(library))


def verdict(label, ratio, *, at_most=None, at_least=None):
    met = ratio <= at_most if at_most else ratio >= at_least
    target = f"at most {at_most}" if at_most else f"at least {at_least}"
    print(f"  {label:<34}{ratio:8.2f}   {target:<14}{'met' if met else 'MISSED'}")
