"""`demo` and `play`: a show that is fed from a tune or from files."""

import math
import time
from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from surprise_live.cli import options
from surprise_live.cli.console import complain, say
from surprise_live.cli.listen import until_interrupted
from surprise_live.errors import SurpriseError
from surprise_live.live.settings import Layers
from surprise_live.sources.settings import SOUND_VOICE, SoundSettings

if TYPE_CHECKING:
    from surprise_live.live.player import Playback
    from surprise_live.take import Take

_AUDIENCE_SECONDS = 10

_Piece = tuple[str, "Take"]  # With its name.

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
def demo(**typed: Any) -> None:
    """Play a tune with a deceptive chord, then again with a wrong note."""
    from surprise_live.demo import demo_events
    from surprise_live.take import Take

    greeting = "Ode to Joy, twice: watch for a deceptive chord, and then a wrong note"
    _perform(lambda _: [("Ode to Joy", Take(demo_events, set()))], greeting, **typed)


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@options.track
@click.option(
    "--start", type=options.Number(0), default=0, metavar="SECONDS", help="Begin each file here."
)
@click.option("--end", type=options.POSITIVE, metavar="SECONDS", help="End each file here.")
@playback
def play(
    files: tuple[Path, ...], track: tuple[str, ...], start: float, end: float | None, **typed: Any
) -> None:
    """Play MIDI files, sound, scores or recordings, one after another, as if they were live."""
    from surprise_live.take import open_path

    if end is not None and end <= start:
        raise click.UsageError("--end must come after --start.")

    def open_piece(path: Path, sound: SoundSettings) -> _Piece:
        take = open_path(path, track=track, keep_drums=True, sound=sound)
        return path.name, take.passage(start, end or math.inf) if start or end else take

    _perform(lambda sound: [open_piece(path, sound) for path in files], None, **typed)


def _perform(
    open_pieces: Callable[[SoundSettings], Sequence[_Piece]],
    greeting: str | None,
    config: Path | None,
    speed: float,
    loop: bool,
    stay: bool,
    **typed: Any,
) -> None:
    from surprise_live.live.show import Show

    layers = Layers.read(options.given(typed), config, keyboards=False, audio_voice=SOUND_VOICE)
    pieces = open_pieces(layers.resolve()[SoundSettings])
    show = Show(layers.replaying(pieces[0][1].scoring), say, from_file=True, speed=speed)
    if greeting:
        show.session.announce(greeting)
    played: dict[int, Playback] = {}  # The latest of each piece.
    with until_interrupted(show):
        patience = time.monotonic() + _AUDIENCE_SECONDS
        show.run_until(lambda: show.is_ready() or time.monotonic() > patience)
        for number, (name, take) in (cycle if loop else iter)(enumerate(pieces)):
            played[number] = latest = show.play(take, name)
            show.run_until(lambda: latest.is_over)  # noqa: B023
            stay |= latest.was_stopped  # From the page, which wants a quiet show to play in.
            is_futile = len(played) == len(pieces) and all(p.silence for p in played.values())
            if latest.was_stopped or latest.error or is_futile or show.session.is_over:
                break
        show.session.clock.return_to_real_time()
        show.run_until(lambda: not stay)
    for playback in played.values():
        for warning in playback.warnings[: -1 if playback.error else None]:
            complain(warning)
        if playback.error:
            raise SurpriseError(playback.warnings[-1])
