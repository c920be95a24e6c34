"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import os
import signal
import sys

INTERRUPTED = 130


def main() -> None:
    """Ctrl-C ends any command quietly, even while Python is still importing it."""
    try:
        # SIGINT too, because a script that starts us in the background leaves it ignored.
        stops = [signal.SIGINT, signal.SIGTERM]
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            stops.append(signal.SIGHUP)  # The terminal has closed, and we are not under nohup.
        for stop in stops:
            signal.signal(stop, _interrupt)
        sys.unraisablehook = _interrupt_again
        # The engine never calls BLAS, whose idle threads would spin on a core at start-up.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from surprise_live.cli.dispatch import run_command

        sys.exit(run_command())
    except (KeyboardInterrupt, Exception) as error:
        # An import or the compiler may turn the interruption into an error of its own.
        if _interruptions or isinstance(error, KeyboardInterrupt):
            sys.exit(INTERRUPTED)
        raise


_interruptions: list[int] = []


def _interrupt(number: int, _frame: object) -> None:
    _interruptions.append(number)
    raise KeyboardInterrupt


def _interrupt_again(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finaliser or in one of the compiler's callbacks."""
    if not isinstance(unraisable.exc_value, KeyboardInterrupt):
        sys.__unraisablehook__(unraisable)
        return
    import threading

    threading.Timer(0.01, signal.raise_signal, [signal.SIGTERM]).start()
