"""`train --preset idyom`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from surprise_live.toolkit.presets import CountingPreset

if TYPE_CHECKING:
    from surprise_live.toolkit.models import ModelFile


class IdyomPreset(CountingPreset):
    options = (
        click.Option(
            ["--viewpoint", "viewpoints"],
            multiple=True,
            metavar="A[+B]",
            help="idyom: a viewpoint; repeats.",
        ),
        click.Option(
            ["--memory"],
            type=click.Choice(["both", "long", "short"]),
            help="idyom: the memories to use.",
        ),
    )

    def fit(self, training: Sequence[Any], **options: Any) -> "ModelFile":
        from surprise_plugins.predictors.idyom import fit

        return fit(training, **options)
