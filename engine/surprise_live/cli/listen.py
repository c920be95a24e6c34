"""`surprise-live` on its own: listen to the keyboards and serve."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from surprise_live.cli import options
from surprise_live.cli.console import say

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

    from surprise_live.live.settings import resolve
    from surprise_live.live.show import Show

    show = Show(resolve(options.given(typed), config), say)
    with until_interrupted(show):
        show.run_until(lambda: False)


@contextmanager
def until_interrupted(show: "Show") -> Iterator[None]:
    """Ctrl-C is how a show is meant to end. A second one must not cut the logs short."""
    with show, suppress(KeyboardInterrupt):
        try:
            if show.session.settings.open:
                import threading
                import webbrowser

                page = f"http://{show.session.settings.address()}/"
                threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
            yield
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
