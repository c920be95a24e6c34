"""`import`: a published SurpriseLSTM checkpoint as a model file."""

from pathlib import Path

import click
from click import option

from surprise_live.cli import options
from surprise_live.cli.console import say
from surprise_live.errors import require_package
from surprise_live.files import check_new


@click.command("import")
@click.argument("checkpoint", type=options.FILE)
@option("--out", type=options.FILE, required=True, help="The model file to write.")
@options.overwrite
@option(
    "--tempo",
    type=options.Number(1, 1000),
    default=120,
    show_default=True,
    help="Beats a minute, when no MIDI file gives them.",
)
@option("--key", help="Like C or 'F# minor'.  [default: follow the playing]")
@option("--precision", type=click.Choice(["float32", "int8"]), default="float32", show_default=True)
def import_checkpoint(
    checkpoint: Path, out: Path, overwrite: bool, tempo: float, key: str | None, precision: str
) -> None:
    """Convert a SurpriseLSTM checkpoint, without running any code in it."""
    from surprise_live.model.thesis import parse_key

    check_new(out, overwrite=overwrite)
    fixed_key = None if key is None else parse_key(key)
    require_package("torch", "importing")

    from surprise_live.training.published import convert

    model = convert(checkpoint, beat=60 / tempo, key=fixed_key, precision=precision)
    model.save(out)
    say(f"wrote {out}, which uses {', '.join(model.details['features'])}")
