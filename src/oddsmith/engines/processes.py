"""An engine's process: reading with a deadline, and making sure that it ends."""

import os
import re
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from oddsmith.errors import InputError

MOST_OUTPUT = 2**25  # bytes, in answer to one command
_LONGEST_LINE = 2**20
# Of a search only the last score is read, but a build for tuning declares thousands of options.
_KEPT_OF_SEARCH, _KEPT = 2**16, 2**22
_KEPT_OF_ERRORS, _LINES_OF_ERRORS = 2000, 10
_AS_SPACES, _EXTRA_SPACES = bytes.maketrans(b"\t\v\f\r", b"    "), re.compile(rb"(?<![^ \n]) +")

# This watcher outlives a `kill -9` of our process. When its input ends, it kills the engines.
_REAPER = """
import os, sys
groups = set()
for line in sys.stdin:
    groups ^= {int(line)}
for group in groups:
    try:
        os.killpg(group, 9)
    except OSError:
        pass
"""


class Fault(Exception):
    """An engine forfeits a game.

    `reason` continues a sentence that starts with its side. `termination` is PGN's tag.
    """

    def __init__(self, reason: str, termination: str) -> None:
        super().__init__(reason)
        self.reason, self.termination = reason, termination


class Breakdown(Fault):
    """A crash or a stall."""

    def __init__(self, reason: str = " disconnects", termination: str = "abandoned") -> None:
        super().__init__(reason, termination)


class Silent(Breakdown):
    """The engine did not answer in time."""

    def __init__(self) -> None:
        super().__init__("'s connection stalls", "stalled connection")


class Reaper:
    """Starts processes, none of which outlives this one."""

    def __init__(self) -> None:
        if os.name != "posix":
            raise InputError("Matches need Linux or macOS. On Windows, use WSL.")
        command = [sys.executable, "-I", "-S", "-c", _REAPER]
        self._watcher = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        self._lock, self._running = threading.Lock(), set[subprocess.Popen[bytes]]()
        self._is_closed = False

    def start(self, command: Sequence[str], folder: str | None) -> subprocess.Popen[bytes]:
        """Start a process in a session of its own.

        Ctrl-C then does not reach it, and its children can be killed with it.
        """
        with self._lock:
            if self._is_closed:
                raise OSError("the match is over")
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                bufsize=0,
                start_new_session=True,
            )
            self._toggle(process)
        return process

    def kill(self, process: subprocess.Popen[bytes]) -> None:
        with self._lock:
            if process in self._running:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                self._toggle(process)
        process.wait()

    def close(self) -> None:
        with self._lock:
            self._is_closed, running = True, list(self._running)
        for process in running:
            self.kill(process)
        self._watcher.communicate()

    def _toggle(self, process: subprocess.Popen[bytes]) -> None:
        self._running ^= {process}
        assert self._watcher.stdin
        with suppress(OSError, ValueError):
            self._watcher.stdin.write(b"%d\n" % process.pid)


class Pipes:
    """The standard input, output and error of a running engine."""

    def __init__(
        self,
        reaper: Reaper,
        command: Sequence[str],
        folder: str | None,
        patience: float,
        log: Callable[[str, bytes], None] | None,
    ) -> None:
        """`patience` is how many seconds a write waits for an engine that is not reading."""
        self._reaper, self.process = reaper, reaper.start(command, folder)
        self._patience, self._log, self._last_errors = patience, log, b""
        streams = self.process.stdin, self.process.stdout, self.process.stderr
        self._streams = [each for each in streams if each]
        self._to, self._from, self._errors = (each.fileno() for each in self._streams)
        self._poll = select.poll()
        for each in (self._from, self._errors):
            self._poll.register(each, select.POLLIN)
        for each in (self._to, self._errors):
            os.set_blocking(each, False)

    def send(self, text: str) -> None:
        data = text.encode(errors="surrogateescape")
        if self._log:
            self._log("<---", data)
        while data:
            try:
                data = data[os.write(self._to, data) :]
            except BlockingIOError:
                self._wait_for_room()
            except OSError:
                raise Breakdown from None

    def _wait_for_room(self) -> None:
        """Wait until the engine reads its input.

        Its output is dropped meanwhile. Otherwise an engine that echoes each option would block.
        """
        deadline = time.monotonic() + self._patience
        self._poll.register(self._to, select.POLLOUT)
        try:
            while (left := deadline - time.monotonic()) > 0:
                ready = dict(self._poll.poll(1000 * min(left, 1e6)))
                if self._to in ready:
                    return
                if self._errors in ready:
                    self._read_errors()
                if self._from in ready and not os.read(self._from, 2**16):
                    raise Breakdown
        finally:
            self._poll.unregister(self._to)
        raise Silent

    def until(
        self, word: bytes, seconds: float, silence: float | None = None, is_search: bool = False
    ) -> tuple[bytes, bytes]:
        """Read up to the line that starts with `word`.

        Returns the end of the output before that line, and the rest of the line. Any white space
        between words becomes one space.
        """
        deadline, marker, total = time.monotonic() + seconds, b"\n" + word, 0
        lines, partial, kept = b"\n", b"", _KEPT_OF_SEARCH if is_search else _KEPT
        while True:
            left = deadline - time.monotonic()
            if left <= 0 or not (ready := self._poll.poll(1000 * min(left, silence or left, 1e6))):
                raise Silent
            if ready[0][0] == self._errors or ready[-1][0] == self._errors:
                self._read_errors()
                if len(ready) == 1:
                    continue
            if not (chunk := os.read(self._from, 2**16)):
                raise Breakdown
            whole, newline, partial = (partial + chunk).rpartition(b"\n")
            if (total := total + len(chunk)) > MOST_OUTPUT or len(partial) > _LONGEST_LINE:
                raise Breakdown(" floods its output, and is disconnected")
            if not newline:
                continue
            if self._log:
                self._log("--->", whole)
            lines = lines[-kept:] + whole + newline
            if word not in whole:
                continue
            lines = lines.translate(_AS_SPACES)
            if b"  " in lines or b"\n " in lines:
                lines = _EXTRA_SPACES.sub(b"", lines)
            if (found := lines.find(marker)) >= 0:
                start = found + len(marker)
                return lines[:found], lines[start : lines.index(b"\n", start)]

    def _read_errors(self) -> None:
        with suppress(BlockingIOError, KeyError):
            if not (chunk := os.read(self._errors, 2**20)):
                self._poll.unregister(self._errors)
            self._last_errors = (self._last_errors + chunk)[-_KEPT_OF_ERRORS:]
            if self._log:
                self._log("---> (stderr)", chunk)

    def post_mortem(self, fault: Fault) -> str:
        """How the engine ended, in words that follow its name, and its last standard error."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(0 if isinstance(fault, Silent) else 1)
        self._read_errors()
        if (status := self.process.returncode) is None:
            what = "gave no answer" if isinstance(fault, Silent) else "closed or flooded its output"
        elif status < 0:
            what = f"was ended by signal {-status} ({signal.strsignal(-status)})"
        else:
            what = f"ended with exit status {status}"
        lines = self._last_errors.decode(errors="replace").strip().splitlines()
        last = "".join(f"\n    {each}" for each in lines[-_LINES_OF_ERRORS:])
        return f"{what}. Its standard error ends with:{last}" if last else f"{what}."

    def close(self, grace: float = 0) -> None:
        if grace:
            self._patience = grace
            with suppress(Fault):
                self.send("quit\n")
                self.until(b"\0", grace)  # waits until the engine closes its output
        self._reaper.kill(self.process)
        for stream in self._streams:
            stream.close()
