"""`ports`: list the MIDI ports."""

import click

from surprise_live.cli import options
from surprise_live.errors import printable
from surprise_live.midi.system import NoMidiError, list_ports


@click.command()
@options.midi_api
def ports(midi_api: str | None) -> None:
    """List MIDI ports."""
    try:
        found = {"Inputs": list_ports("in", midi_api), "Outputs": list_ports("out", midi_api)}
    except NoMidiError as error:
        click.echo(str(error))  # That there are none is an answer, not a failure.
        return
    for heading, names in found.items():
        click.echo(f"{heading}:")
        for name in names or ["(none)"]:
            click.echo(f"  {printable(name)}")
