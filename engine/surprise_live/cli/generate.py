"""`generate`: write a melody at a chosen surprise."""

from functools import partial
from itertools import takewhile
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from surprise_live.cli import options
from surprise_live.cli.console import complain, progress_bar, say
from surprise_live.errors import SurpriseError

_USUAL_NOTES = 64
_MOST_NOTES = 100_000
_TOLERANCE = 0.1  # Bits.


@click.command()
@click.option("--out", required=True, type=options.FILE, help="The MIDI file to write.")
@click.option("--prompt", type=options.FILE, help="A MIDI file or recording to continue.")
@options.track
@click.option(
    "--notes",
    type=click.IntRange(1, _MOST_NOTES),
    metavar="N",
    help=f"How many new notes.  [default: {_USUAL_NOTES}]",
)
@click.option(
    "--surprise",
    metavar="BITS",
    help="The target: 3, a curve such as 2,5,2, or one in seconds such as 0:2,30:5,40:2.",
)
@click.option(
    "--variations",
    type=click.IntRange(1),
    metavar="N",
    help="Vary the prompt's melody N times, in its own rhythm.",
)
@click.option("--keys", "--range", metavar="LOW-HIGH", help="The range, such as 60-84 or C4-C6.")
@click.option("--scale", metavar="'TONIC MODE'", help="Keep to a scale, such as 'D dorian'.")
@click.option("--style", metavar="NAME", help="Lean to folk, classical, jazz, pop or hymn.")
@click.option("--tempo", metavar="BPM", help="Beats a minute.  [default: the prompt's, or 120]")
@click.option("--temperature", metavar="NUMBER", help="Higher is freer.  [default: 1]")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="The same seed, the same notes.")
@click.option(
    "--model", default="lstm", metavar="NAME|FILE", show_default=True, help="The predictor."
)
@click.option(
    "--generator", default="steered", metavar="NAME", show_default=True, help="The plugin."
)
@options.overwrite
def generate(
    out: Path,
    prompt: Path | None,
    track: tuple[str, ...],
    notes: int | None,
    surprise: str | None,
    variations: int | None,
    model: str,
    generator: str,
    overwrite: bool,
    **typed: Any,
) -> None:
    """Write a melody at a chosen surprise."""
    import secrets

    from surprise_live import plugins
    from surprise_live.files import check_new, write_whole
    from surprise_live.generation import Cue, Manner
    from surprise_live.generation.composing import Prompt
    from surprise_live.generation.curve import Curve
    from surprise_live.live.settings import convert
    from surprise_live.model.loading import load_predictor
    from surprise_live.take import open_path

    if not prompt and (variations or track):
        raise click.UsageError(f"{'--variations' if variations else '--track'} needs a --prompt.")
    if variations and (notes or typed["tempo"]):
        raise click.UsageError(
            "Variations keep the prompt's rhythm: leave out --notes and --tempo."
        )
    check_new(out, overwrite=overwrite, inputs=[prompt])
    curve = None if surprise is None else Curve.parse(surprise)
    manner = convert({"seed": secrets.randbelow(10**6)} | options.given(typed), Manner, "options")
    player = plugins.load("generator", generator)(manner)

    opening = Prompt(
        open_path(prompt, track=track).events() if prompt else (), load_predictor(model)
    )
    if prompt and not opening.melody:
        raise SurpriseError(f"{prompt} has no pitched notes; choose another prompt or track")
    theme = opening.melody if variations else []
    notes = len(theme) * variations if variations else notes
    if notes and notes > _MOST_NOTES:
        raise SurpriseError(f"that is more than {_MOST_NOTES:,} notes; ask for fewer variations")

    def cue(notes: int) -> Cue:
        target = partial(curve.at, notes=notes) if curve else None
        return opening.cue(target, notes, theme)

    if not notes and curve and curve.seconds:
        # A rehearsal with the same seed finds how many notes fill the curve.
        rehearsal = plugins.load("generator", generator)(manner).propose(cue(_MOST_NOTES))
        end = next(rehearsal).time + curve.seconds[-1]
        notes = 1 + sum(1 for _ in takewhile(lambda note: note.time <= end, rehearsal))
    plan = cue(notes or _USUAL_NOTES)
    with progress_bar() as bar:
        new = list(bar.track(player.propose(plan), plan.notes, description="Composing"))
    write_whole(out, opening.followed_by(new))

    mean = fmean(note.surprisal for note in new)
    say(f"Wrote {out}. New notes: {len(new)}; mean surprisal: {mean:.2f} bits; seed: {manner.seed}")
    if plan.target:
        wanted = fmean(plan.target(i, note.time - new[0].time) for i, note in enumerate(new))
        if abs(mean - wanted) > _TOLERANCE:
            remedy = "allow more notes, keys or a wider scale" if mean < wanted else "aim higher"
            complain(f"the target was {wanted:.2f} bits; {remedy}")
