"""An engine's process: reading with a deadline, and making sure that it dies."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from oddsmith.errors import InputError

MOST_OUTPUT = 2**25  # bytes, in answer to one command
_LONGEST_LINE = 2**20
# Of a search only the last score is read, but a build for tuning declares thousands of options.
_KEPT_OF_SEARCH, _KEPT = 2**16, 2**22

# It outlives a `kill -9` of this process, sees its input end, and kills what is still listed.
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
    """An engine failed. `reason` follows the name of its side; `termination` is for a record."""

    def __init__(self, reason: str, termination: str) -> None:
        super().__init__(reason)
        self.reason, self.termination = reason, termination


class Silent(Fault):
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
        """In a session of its own, which Ctrl-C does not reach and which holds its children."""
        with self._lock:
            if self._is_closed:
                raise OSError("the match is over")
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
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
    def __init__(
        self, reaper: Reaper, command: Sequence[str], folder: str | None, patience: float
    ) -> None:
        """`patience` is the seconds for which the engine may leave its input full."""
        self._reaper, self.process = reaper, reaper.start(command, folder)
        self._patience = patience
        assert self.process.stdin
        assert self.process.stdout
        self._streams = self.process.stdin, self.process.stdout
        self._to, self._from = (each.fileno() for each in self._streams)
        os.set_blocking(self._to, False)
        self._poll = select.poll()
        self._poll.register(self._from, select.POLLIN)

    def send(self, text: str) -> None:
        data = text.encode(errors="surrogateescape")
        while data:
            try:
                data = data[os.write(self._to, data) :]
            except BlockingIOError:
                self._wait_for_room()
            except OSError:
                raise Fault(" disconnects", "abandoned") from None

    def _wait_for_room(self) -> None:
        """Its output is dropped meanwhile, or one that echoes each option would wait for us."""
        deadline, poll = time.monotonic() + self._patience, select.poll()
        poll.register(self._to, select.POLLOUT)
        poll.register(self._from, select.POLLIN)
        while (left := deadline - time.monotonic()) > 0:
            ready = dict(poll.poll(1000 * min(left, 1e6)))
            if self._to in ready:
                return
            if ready and not os.read(self._from, 2**16):
                raise Fault(" disconnects", "abandoned")
        raise Silent

    def until(
        self, word: bytes, seconds: float, silence: float | None = None, is_search: bool = False
    ) -> tuple[bytes, bytes]:
        """The last of the output before the line that starts with `word`, and the rest of that
        line.
        """
        deadline, marker, total = time.monotonic() + seconds, b"\n" + word, 0
        lines, partial, kept = b"\n", b"", _KEPT_OF_SEARCH if is_search else _KEPT
        while True:
            left = deadline - time.monotonic()
            if left <= 0 or not self._poll.poll(1000 * min(left, silence or left, 1e6)):
                raise Silent
            if not (chunk := os.read(self._from, 2**16)):
                raise Fault(" disconnects", "abandoned")
            whole, newline, partial = (partial + chunk).rpartition(b"\n")
            if (total := total + len(chunk)) > MOST_OUTPUT or len(partial) > _LONGEST_LINE:
                raise Fault(" floods its output, and is disconnected", "abandoned")
            if (
                is_search
                and not whole.isascii()
                and whole.decode(errors="ignore").encode() != whole
            ):
                raise Fault(" prints text that is not UTF-8, and is disconnected", "abandoned")
            searched = len(lines := lines[-kept:]) - 1
            lines += whole + newline
            if (found := lines.find(marker, searched)) >= 0:
                start = found + len(marker)
                return lines[:found], lines[start : lines.index(b"\n", start)]

    def close(self, grace: float = 0) -> None:
        if grace:
            self._patience = grace
            with suppress(Fault):
                self.send("quit\n")
                self.until(b"\0", grace)  # which ends when it closes its output
        self._reaper.kill(self.process)
        for stream in self._streams:
            stream.close()
