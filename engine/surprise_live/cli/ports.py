"""`ports`: list the MIDI ports and the sound inputs."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

import click

from surprise_live.cli import options
from surprise_live.errors import SurpriseError, printable


@click.command()
@options.midi_api
@click.option("--only-midi", is_flag=True, help="Do not look for sound inputs.")
def ports(midi_api: str | None, only_midi: bool) -> None:
    """List sound inputs and MIDI ports."""
    midi: Callable[[], dict[str, list[str]]] = partial(_midi_ports, midi_api)
    for list_them in [midi] if only_midi else [_sound_inputs, midi]:
        try:
            with _quiet():
                found = list_them()
        except SurpriseError as error:
            click.echo(str(error))  # That there are none is an answer, not a failure.
            continue
        for heading, names in found.items():
            click.echo(f"{heading}:")
            for name in names or ["(none)"]:
                click.echo(f"  {printable(name)}")


def _midi_ports(api: str | None) -> dict[str, list[str]]:
    from surprise_live.midi.system import System

    with closing(System("in", api)) as inputs, closing(System("out", api)) as outputs:
        found = {"Inputs": inputs.ports(), "Outputs": outputs.ports()}
    return {heading: [port.name for port in listed] for heading, listed in found.items()}


def _sound_inputs() -> dict[str, list[str]]:
    from surprise_live.sources.audio.devices import inputs

    return {"Sound inputs": [device.describe() for device in inputs()]}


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
