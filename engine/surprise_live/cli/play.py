"""`demo` and `play`: a show that is fed from a tune or a file."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from surprise_live.cli import options
from surprise_live.cli.console import complain, say
from surprise_live.cli.listen import until_interrupted
from surprise_live.errors import SurpriseError

if TYPE_CHECKING:
    from surprise_live.events import Event
    from surprise_live.live.show import Show

_BROWSER_SECONDS = 10

playback = options.together(
    click.option(
        "--speed",
        type=options.POSITIVE,
        default=1.0,
        help="Play this many times faster; the values stay the same.",
    ),
    click.option("--loop", is_flag=True, help="Play again and again."),
    click.option("--stay", is_flag=True, help="Keep serving after the last note."),
    options.show,
)


@click.command()
@playback
def demo(config: Path | None, speed: float, loop: bool, stay: bool, **typed: Any) -> None:
    """Play a tune, then play it with a wrong note."""
    from surprise_live.demo import demo_events
    from surprise_live.live.settings import resolve
    from surprise_live.live.show import Show

    show = Show(resolve(options.given(typed), config), say, from_file=True, speed=speed)
    show.session.announce("Ode to Joy, twice: watch for the wrong note the second time")
    _perform(show, demo_events, loop=loop, stay=stay)


@click.command()
@click.argument("file", type=options.FILE)
@options.track
@playback
def play(
    file: Path,
    track: str | None,
    config: Path | None,
    speed: float,
    loop: bool,
    stay: bool,
    **typed: Any,
) -> None:
    """Play a MIDI file or a recording as if it were live."""
    from surprise_live.live.settings import resolve
    from surprise_live.live.show import Show
    from surprise_live.take import open_path

    settings = resolve(options.given(typed), config)
    take = open_path(file, track=track, keep_drums=settings.keep_drums)
    settings = resolve(options.given(typed), config, take.scoring)
    show = Show(settings, say, from_file=True, speed=speed)
    take.check_model(show.session.hello.model_hash)
    _perform(show, take.events, loop=loop, stay=stay)
    for warning in sorted(take.warnings):
        complain(f"{file}: {warning}")
    if error := show.session.player.error:
        raise SurpriseError(f"{file}: {error}")


def _perform(
    show: "Show",
    events: "Callable[[], Iterable[Event]]",
    *,
    loop: bool,
    stay: bool,
) -> None:
    session, player = show.session, show.session.player
    with until_interrupted(show):
        if session.settings.open:
            patience = time.monotonic() + _BROWSER_SECONDS
            show.run_until(lambda: session.clients > 0 or time.monotonic() > patience)
        while True:
            player.play(events())
            show.run_until(lambda: not player.is_playing)
            if not loop or player.error:
                break
        session.clock.return_to_real_time()
        show.run_until(lambda: not stay)
