"""Standard output: a live view on a terminal, and a plain line for each note anywhere else."""

import sys

from surprise_live.messages import Message
from surprise_live.plugins import Host, Output
from surprise_plugins.outputs.terminal.lines import Lines


class Terminal(Output):
    def __init__(self, host: Host) -> None:
        self._output = _live_view(host) or Lines()
        self.immediate = self._output.immediate

    def send(self, message: Message) -> None:
        self._output.send(message)

    def flush(self) -> None:
        self._output.flush()

    def close(self) -> None:
        self._output.close()


def _live_view(host: Host) -> Output | None:
    if not sys.stdout.isatty():
        return None

    from rich.console import Console  # Slow to import, and a pipe has no use for it.

    from surprise_plugins.outputs.terminal.view import View

    console = Console()
    if console.is_dumb_terminal or console.legacy_windows or console.options.ascii_only:
        return None
    return View(host, colour=not console.no_color)
