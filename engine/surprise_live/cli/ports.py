"""`ports`: list the MIDI ports."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

import click

from surprise_live.cli import options
from surprise_live.errors import printable


@click.command()
@options.midi_api
def ports(midi_api: str | None) -> None:
    """List MIDI ports."""
    from surprise_live.midi.system import NoMidiError, System

    try:
        with (
            _quiet(),
            closing(System("in", midi_api)) as inputs,
            closing(System("out", midi_api)) as outputs,
        ):
            found = {"Inputs": inputs.ports(), "Outputs": outputs.ports()}
    except NoMidiError as error:
        click.echo(str(error))  # That there are none is an answer, not a failure.
        return
    for heading, listed in found.items():
        click.echo(f"{heading}:")
        for name in [port.name for port in listed] or ["(none)"]:
            click.echo(f"  {printable(name)}")


@contextmanager
def _quiet() -> Iterator[None]:
    """ALSA and JACK print screens of detail straight to the process's standard error."""
    saved = os.dup(2)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
