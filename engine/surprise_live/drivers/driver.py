"""Runs a driver in a small process of its own, and replaces it if it fails.

JACK calls an input's callback within the audio period and then reuses the buffer. In the show's
process each key of a chord would have to win the GIL in that time, and some would be lost. A driver
that crashes or hangs also takes only that process with it.
"""

import json
import math
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from surprise_live.drivers.reports import Kind, read_reports
from surprise_live.errors import SurpriseError, reason
from surprise_live.plugins import Host

_CHECK_SECONDS = 0.25
# Silence is counted in checks, not read off a clock, so that a laptop's sleep adds nothing to it.
_CHECKS_TO_HANG, _CHECKS_TO_START = 16, 120
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.25, 4.0
_CLOSE_SECONDS = 3.0
_OWN_GROUP: dict[str, Any] = {"start_new_session": True}  # Out of reach of Ctrl-C and Ctrl-Z.
if sys.platform == "win32":
    _OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}


class Driver:
    """The show's end. The process runs the module `program`, whose `serve` is given `job`.

    `hear(kind, number, time, body)` gets each report about ports, on a thread that may wait.
    Every port that is OPENED is CLOSED in the end, even if the process dies.
    """

    def __init__(
        self,
        host: Host,
        hear: Callable[[int, int, float, bytes], None],
        program: str,
        job: Mapping[str, object],
        system: str,
        end: str = "input",
    ) -> None:
        self._host, self._hear, self._system, self._end = host, hear, system, end
        self._command = [sys.executable, "-P", "-m", program, json.dumps(job)]
        self.before_waiting: Callable[[], None] = lambda: None  # When no report is left unheard.
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()  # Over starting a process and writing to it.
        self._has_looked, self._is_closed = threading.Event(), threading.Event()
        self._reports = 0
        self._patience = math.inf  # In checks. Endless while the show, not the process, is busy.
        self._failure = ""
        self._refusal = ""
        self._problems: set[str] = set()
        self._reader = threading.Thread(target=self._keep_running, name=system, daemon=True)

    def open(self) -> None:
        """Returns once the ports that are present have been opened."""
        self._reader.start()
        threading.Thread(target=self._watch, name=f"{self._system} watch", daemon=True).start()
        self._has_looked.wait()
        if self._refusal:
            self.close()
            raise SurpriseError(self._refusal)

    def send(self, message: Sequence[int]) -> None:
        # If the process has gone, the reader is about to say so.
        with self._lock, suppress(OSError, ValueError):
            if self._process and self._process.stdin:
                self._process.stdin.write(bytes((len(message), *message)))
                self._process.stdin.flush()

    def close(self) -> None:
        with self._lock:
            self._is_closed.set()
            process = self._process
            if process and process.stdin:
                with suppress(OSError):
                    process.stdin.close()
        if process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_CLOSE_SECONDS)
            process.kill()
            self._reader.join()  # What it has already reported is still heard.

    def _keep_running(self) -> None:
        pause = 0.0
        while not self._is_closed.wait(pause):
            self._failure = f"the {self._system} driver crashed"
            try:
                has_worked = self._run()
            except Exception as error:  # Whatever it was, the ports get another try.
                has_worked = False
                self._failure = f"the {self._system} driver failed: {reason(error)}"
            if not self._is_closed.is_set() and not self._refusal:
                self._tell_failure(has_worked)
            self._has_looked.set()
            pause = min(
                max(0 if has_worked else 2 * pause, _FIRST_RETRY_SECONDS), _LAST_RETRY_SECONDS
            )

    def _run(self) -> bool:
        """One process, to its end. Returns whether it ever worked."""
        with self._lock:
            if self._is_closed.is_set():
                return False
            self._process = process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # ALSA and JACK print screens of detail.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                **_OWN_GROUP,
            )
        assert process.stdout
        has_worked, numbers, stamp = False, set[int](), 0.0
        self._reports += 1
        self._patience = _CHECKS_TO_START
        try:
            for kind, number, stamp, body in read_reports(process.stdout.fileno(), self._rest):
                self._patience = math.inf
                if kind <= Kind.LOST:
                    self._hear(kind, number, stamp, body)
                if kind != Kind.MESSAGE:
                    self._note(kind, number, body.decode(errors="replace"), numbers)
                    has_worked |= kind == Kind.ALIVE
                self._reports += 1
                self._patience = _CHECKS_TO_HANG if has_worked else _CHECKS_TO_START
        finally:
            self._patience = math.inf
            process.kill()
            with self._lock, suppress(OSError), process:  # Closes its pipes and waits for it.
                pass
            for number in numbers:
                self._hear(Kind.CLOSED, number, stamp, b"")
        return has_worked

    def _rest(self) -> None:
        patience, self._patience = self._patience, math.inf
        self.before_waiting()
        self._patience = patience

    def _note(self, kind: int, number: int, text: str, numbers: set[int]) -> None:
        match kind:
            case Kind.ALIVE:
                self._has_looked.set()
            case Kind.OPENED:
                numbers.add(number)
                while self._problems:  # One that still stands is reported again.
                    self._host.retract(self._problems.pop())
            case Kind.CLOSED:
                numbers.discard(number)
            case Kind.NOTICE:
                self._host.announce(text)
            case Kind.PROBLEM:
                self._host.report(text)
                self._problems.add(text)
            case Kind.STOPPED:
                self._failure = text
            case Kind.REFUSED:
                self._refusal = text

    def _tell_failure(self, has_worked: bool) -> None:
        plan = "reconnecting" if has_worked else "waiting for"
        problem = f"{self._failure}; {plan} the {self._system} {self._end}"
        self._host.report(problem)
        self._problems.add(problem)

    def _watch(self) -> None:
        reports = silent_checks = 0
        while not self._is_closed.wait(_CHECK_SECONDS):
            patience = self._patience
            silent_checks = silent_checks + 1 if self._reports == reports else 0
            reports = self._reports
            if self._process and silent_checks > patience:
                self._failure = f"the {self._system} driver stopped answering"
                self._process.kill()
