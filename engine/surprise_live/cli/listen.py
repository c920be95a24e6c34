"""`surprise-live` on its own: listen to the keyboards and serve."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from surprise_live.cli import options
from surprise_live.cli.console import say
from surprise_live.errors import SurpriseError
from surprise_live.live.settings import Layers

if TYPE_CHECKING:
    from surprise_live.live.show import Show


@click.group(
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@options.show
@click.version_option(package_name="surprise-live")
@click.pass_context
def listen(context: click.Context, /, config: Path | None, **typed: Any) -> None:
    """Say how surprising each note is, and what should come next, as you play.

    With no command, listen to every MIDI keyboard and serve the page, WebSocket and OSC.
    """
    if command := context.invoked_subcommand:
        if ParameterSource.COMMANDLINE in map(context.get_parameter_source, context.params):
            raise click.UsageError(f"Options go after the command: surprise-live {command} ...")
        return

    from surprise_live.live.show import Show

    show = Show(Layers.read(options.given(typed), config), say)
    with until_interrupted(show):
        show.run_until(lambda: False)


@contextmanager
def until_interrupted(show: "Show") -> Iterator[None]:
    """Ctrl-C is how a show is meant to end. A second one must not cut the logs short."""
    with show, suppress(KeyboardInterrupt):
        try:
            _reload_on_hangup(show)
            yield
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
    if show.has_lost_recording:
        raise SurpriseError("the recording is not complete; what was written can still be played")


def _reload_on_hangup(show: "Show") -> None:
    """With a settings file, SIGHUP reads it again, unless the terminal really has closed."""
    if sys.platform == "win32" or not show.layers.config:
        return
    stop = signal.getsignal(signal.SIGHUP)
    terminals = [descriptor for descriptor in range(3) if os.isatty(descriptor)]

    def hang_up(number: int, _frame: object) -> None:
        if callable(stop) and not all(map(os.isatty, terminals)):
            stop(number, None)
        show.reload()

    signal.signal(signal.SIGHUP, hang_up)
