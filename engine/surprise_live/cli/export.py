"""`export`: a recording as a MIDI file."""

from pathlib import Path
from typing import Any

import click

from surprise_live.cli import options
from surprise_live.cli.console import complain, say
from surprise_live.files import check_new, write_whole
from surprise_live.live.settings import resolve
from surprise_live.sources.settings import SoundSettings


@click.command()
@click.argument("recording", type=options.FILE)
@click.option("--out", type=options.FILE, required=True, help="The MIDI file to write.")
@options.overwrite
@options.sound
def export(recording: Path, out: Path, overwrite: bool, **typed: Any) -> None:
    """Convert a recording, or the notes found in sound, to a MIDI file."""
    from surprise_live.midi.writer import to_midi_file
    from surprise_live.take import open_path

    check_new(out, overwrite=overwrite, inputs=[recording])
    take = open_path(recording, keep_drums=True, sound=resolve(options.given(typed))[SoundSettings])
    write_whole(out, to_midi_file(take.events()))
    for warning in sorted(take.warnings):
        complain(f"{recording}: {warning}")
    say(f"wrote {out}")
