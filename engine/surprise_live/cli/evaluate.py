"""`evaluate`: cross-validate presets by piece, and compare them."""

import io
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click import option

from surprise_live.cli import learners, options
from surprise_live.cli.console import complain, progress_bar, say
from surprise_live.cli.learners import Learner
from surprise_live.cli.plugin_options import CommandWithPlugins, refuse
from surprise_live.errors import SurpriseError
from surprise_live.files import check_new, write_whole
from surprise_live.training.preset import CountingPreset

if TYPE_CHECKING:
    from surprise_live.analysis.comparison import Standing

_FOLDS = 10


@click.command(cls=CommandWithPlugins, kind="preset")
@click.argument("paths", nargs=-1, required=True, type=options.FILE)
@option("--preset", "names", cls=learners.PresetOption, multiple=True, metavar="NAME")
@option(
    "--from",
    "bases",
    multiple=True,
    metavar="NAME|FILE",
    help="Adapt this in each fold (repeatable).",
)
@option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME|FILE",
    help="Compare this as it is (repeatable).",
)
@option("--folds", type=click.IntRange(2), help=f"[default: {_FOLDS}, or one for each piece]")
@option("--comparison", type=options.FILE, help="Also write the comparison here, as CSV.")
@options.overwrite
@option("--memories", is_flag=True, help="Add the long- and short-term values of idyom.")
@options.track
@learners.network_options
def evaluate(
    paths: tuple[Path, ...],
    names: tuple[str, ...],
    bases: tuple[str, ...],
    models: tuple[str, ...],
    folds: int | None,
    comparison: Path | None,
    overwrite: bool,
    memories: bool,
    track: tuple[str, ...],
    **typed: Any,
) -> None:
    """Cross-validate by piece. Prints each note's held-out values, and compares the models."""
    from surprise_live.analysis.comparison import as_csv
    from surprise_live.analysis.held_out import HeldOut
    from surprise_live.training.corpus import deal, families

    if comparison:
        check_new(comparison, overwrite=overwrite)
    entrants = _entrants(names, bases, options.given(typed))
    fixed = list(dict.fromkeys(models))
    table = HeldOut(_rows(entrants.values()), memories=memories)
    table.check(fixed)

    # Only what every preset can use, so that the models are compared on the same notes.
    files = learners.read_files(
        paths, track, lambda file: [each.preset.read(file) for each in entrants.values()]
    )
    family_of = families([examples[0] for _, examples in files])
    fold_of = deal(family_of, folds or min(_FOLDS, len(set(family_of))))
    say(f"{len(files):,} files of {len(set(family_of)):,} distinct pieces, in {max(fold_of)} folds")
    table.places = any(source.notation for source, _ in files)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, progress_bar(hidden=sys.stdout.isatty()) as bar:
        for fold in bar.track(range(1, max(fold_of) + 1), description="Folds"):
            others = [each for (_, each), at in zip(files, fold_of, strict=True) if at != fold]
            trained = _train_each(entrants, others, Path(folder, str(fold)))
            table.start_fold(fold, [*trained, *fixed], sys.stdout)
            for (source, _), family, at in zip(files, family_of, fold_of, strict=True):
                for warning in table.score(source, family, sys.stdout) if at == fold else ():
                    complain(f"{source.name}: {warning}")
    sys.stdout.flush()

    standings = table.standings()
    for line in _described(standings):
        say(line)
    if comparison:
        write_whole(comparison, as_csv(standings).encode())


def _entrants(
    names: Sequence[str], bases: Sequence[str], given: dict[str, Any]
) -> dict[str, Learner]:
    """By the name that their rows will bear."""
    if not (names or bases):
        raise click.UsageError(
            "Name a --preset to train, such as idyom, or a model to adapt --from."
        )
    entrants = {f"trained-{name}": Learner.of_preset(name, given) for name in names}
    entrants |= {f"adapted-{Path(base).name}": Learner.adapting(base, given) for base in bases}
    if len(entrants) < len(set(names)) + len(set(bases)):
        raise click.UsageError("Two models given with --from have the same name; rename one.")
    used = {name for learner in entrants.values() for name in learner.options}
    refuse(given.keys() - used, "these presets")
    for learner in entrants.values():
        learner.check()
    return entrants


def _rows(entrants: Iterable[Learner]) -> str:
    from surprise_live import plugins

    harmonic = plugins.installed("harmony_model")
    kinds = {"keys" if learner.name in harmonic else "notes" for learner in entrants}
    if len(kinds) > 1:
        raise SurpriseError(
            "models of melody and of harmony score other notes; evaluate them apart"
        )
    return kinds.pop()


def _train_each(
    entrants: dict[str, Learner], files: Sequence[Sequence[Any]], folder: Path
) -> Iterator[str]:
    """The model files. A network chooses its weights on some of these, never on the fold."""
    from surprise_live.training.corpus import sample_of, split

    folder.mkdir()
    for (name, learner), read in zip(entrants.items(), zip(*files, strict=True), strict=True):
        examples = learner.preset.without_copies(list(read))
        if isinstance(learner.preset, CountingPreset):
            model = learner.preset.fit(examples, **learner.options)
        else:
            is_one_piece = len({example.piece for example in examples}) == 1
            sides = (examples, sample_of(examples)) if is_one_piece else split(examples, None)
            trainer = learner.trainer(*sides)
            trainer.run()
            model = trainer.model_file()
        learner.write(model, folder / name)
        yield str(folder / name)


def _described(standings: Sequence["Standing"]) -> Iterator[str]:
    first, width = standings[0], max(len(standing.model) for standing in standings)
    yield "held-out bits a note, with 95% intervals over the pieces:"
    for each in standings:
        line = f"{each.model:<{width}}  {each.bits:.3f} ({each.low:.3f} to {each.high:.3f})"
        if each is not first:
            interval = f"{each.difference_low:+.3f} to {each.difference_high:+.3f}"
            line += f"  {each.difference:+.3f} ({interval}) from {first.model}"
        yield line
