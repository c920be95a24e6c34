"""`import`: another program's checkpoint as a model file."""

from pathlib import Path
from typing import Any

import click
from click import option

from surprise_live.cli import options
from surprise_live.cli.console import say
from surprise_live.cli.plugin_options import CommandWithPlugins, names_of, refuse
from surprise_live.files import check_new


@click.command("import", cls=CommandWithPlugins, kind="importer")
@click.argument("checkpoint", type=options.FILE)
@option("--out", type=options.FILE, required=True, help="The model file to write.")
@options.overwrite
@option("--format", "name", metavar="NAME", help="The importer, if more than one is installed.")
def import_checkpoint(
    checkpoint: Path, out: Path, overwrite: bool, name: str | None, **typed: Any
) -> None:
    """Convert a published model's checkpoint, without running any code in it."""
    from surprise_live import plugins
    from surprise_live.model.loading import start_predictor

    check_new(out, overwrite=overwrite, inputs=[checkpoint])
    installed, given = plugins.installed("importer"), options.given(typed)
    if name is None and len(installed) != 1:
        raise click.UsageError(f"Give --format, as one of: {', '.join(installed)}.")
    name = name or installed[0]
    importer = plugins.load("importer", name)()
    refuse(given.keys() - names_of(importer), f"--format {name}")
    model = importer.convert(checkpoint, **given)
    start_predictor(model, str(checkpoint))
    model.save(out)
    say(f"wrote {out}")
