import itertools
import re
import shutil
import signal
import subprocess
import sys

import click
import numpy as np
import pytest

from surprise_live import Engine, SurpriseError, limits
from surprise_live.model.features import HEARING, Hearing
from surprise_live.model.network import hearing_of
from surprise_live.model.store import ModelFile
from surprise_live.sources.library import find_files
from surprise_live.training.corpus import read_melody, split
from surprise_live.training.evaluation import mean_bits
from surprise_live.training.loop import Trainer, seeded_task
from surprise_live.training.network import Network
from surprise_live.training.played import played_bits
from surprise_live.training.preset import Lstm, Recipe
from surprise_plugins.predictors.idyom import fit
from surprise_plugins.presets.thesis import ThesisPreset
from tests.released.test_released import FILES
from tests.support import COMMAND, PATIENCE, line, run, write_midi

TINY = "--width", 8, "--layers", 1, "--threads", 1
QUICK = "--preset", "thesis", *TINY  # For tests of what every network shares.


@pytest.fixture
def out(tmp_path):
    return tmp_path / "model.safetensors"


@pytest.fixture
def train(command, tunes, out):
    return lambda *options: command("train", tunes, "--out", out, *options)


def bits(said):
    return tuple(map(float, re.search(r"(\S+) before, (\S+) after", said).groups()))


def held_out(tunes):
    return split([read_melody(source) for source in find_files([tunes])], None)


@pytest.mark.parametrize("options", [[], ["--preset", "transformer", "--width", 32]])
def test_a_trained_network_plays_as_well_as_reported_and_can_be_adapted(train, tunes, out, options):
    before, after = bits(train(*TINY, "--learning-rate", 0.02, *options))
    assert after < before - 1
    assert played_bits(Engine(out).predictor, held_out(tunes)[1]) == pytest.approx(after, abs=0.02)
    assert list(out.parent.iterdir()) == [out]

    again = bits(train("--from", out, "--overwrite", "--minutes", 1e-6))
    assert again[1] <= again[0] == pytest.approx(after, abs=0.002)
    assert ModelFile.load(out).details["adapted_from"] == out.name


def test_a_model_says_what_made_it_and_names_no_folder_of_its_maker(train, tunes, out):
    train("--preset", "idyom", "--viewpoint", "cpint", "--validation", 0, "--overwrite")
    details = ModelFile.load(out).details
    options = f"--out {out.name} --preset idyom --validation 0.0 --viewpoint cpint"
    assert details["command"] == f"surprise-live train {tunes.name} {options}"
    assert (details["data"], details["seed"]) == ({tunes.name: 12}, None)


def test_calibrating_on_unlike_music_makes_a_model_less_sure(train, tunes, out, tmp_path):
    (unlike := tmp_path / "unlike").mkdir()
    for number, pitches in enumerate(np.random.default_rng(0).integers(55, 75, (4, 60)).tolist()):
        write_midi(unlike / f"{number}.mid", line(pitches))
    melodies, played = [read_melody(source) for source in find_files([unlike])], []
    for options in [], ["--calibrate", unlike]:
        train(*TINY, "--learning-rate", 0.05, "--overwrite", *options)
        played.append(played_bits(Engine(out).predictor, melodies))
    assert played[1] < played[0] - 0.1
    assert mean_bits(Network.from_model_file(ModelFile.load(out)), melodies) == pytest.approx(
        played[1], abs=0.02
    )
    with pytest.raises(SurpriseError, match="is trained on too"):
        train(*TINY, "--overwrite", "--calibrate", tunes)
    with pytest.raises(click.UsageError, match="--calibrate does not go with --preset idyom"):
        train("--preset", "idyom", "--overwrite", "--calibrate", unlike)


@pytest.mark.parametrize(("options", "hearing"), [([], Hearing()), (["--upgrade"], HEARING)])
def test_an_old_model_keeps_its_hearing_unless_it_is_upgraded(train, out, options, hearing):
    train("--from", FILES / "lstm.safetensors", "--minutes", 1e-6, "--threads", 1, *options)
    assert hearing_of(ModelFile.load(out)) == hearing


def test_the_bundled_model_can_be_adapted(train, tunes, out):
    before, after = bits(train("--from", "lstm", "--minutes", 1e-6, "--threads", 1))
    assert after <= before
    assert before == pytest.approx(played_bits(Engine().predictor, held_out(tunes)[1]), abs=0.05)


def test_the_thesis_preset_takes_any_features_and_can_be_adapted(train, out):
    features = "--feature", "interval", "--feature", "scale_degree"
    before, after = bits(train(*QUICK, *features, "--learning-rate", 0.05))
    assert after < before - 1
    assert Engine(out).note_on(60, 0).surprisal < 7
    again = bits(train("--from", out, "--overwrite"))
    assert again[1] < again[0] == after
    assert ModelFile.load(out).details["features"] == ["interval", "scale_degree"]


def test_the_thesis_preset_is_the_published_recipe():
    recipe = ThesisPreset.recipe
    assert (recipe.layers, recipe.width, recipe.dropout, recipe.lanes) == (2, 1024, 0.5, 128)
    assert (recipe.epochs, recipe.learning_rate, recipe.gradient_limit) == (8, 0.001, 5)


def test_idyom_trains_and_every_kind_plays_without_torch(train, tunes, out, tmp_path):
    train(*QUICK)
    transformer, idyom = tmp_path / "transformer", tmp_path / "idyom"
    train("--preset", "transformer", *TINY, "--width", 32, "--minutes", 1e-6, "--out", transformer)
    arguments = ["train", str(tunes), "--preset", "idyom", "--out", str(idyom)]
    script = f"""
import sys
sys.modules["torch"] = None
from surprise_live import Engine
from surprise_live.cli.dispatch import commands
commands()({arguments} + ["--viewpoint", "cpitch", "--memory", "long"], standalone_mode=False)
for model in {[str(out), str(transformer), str(idyom), "temperley"]}:
    Engine(model)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert float(re.search(r"bits a note: (\S+);", result.stderr)[1]) < 2
    settings = ModelFile.load(idyom).details["settings"]
    assert (settings["viewpoints"], settings["memory"]) == (["cpitch"], "long")


def test_files_folders_and_zips_are_read_and_a_bad_file_is_left_out(command, tunes, out, tmp_path):
    zipped = shutil.make_archive(tmp_path / "zipped", "zip", tunes)
    (folder := tmp_path / "mine").mkdir()
    (folder / "broken.mid").write_text("not music")
    single = write_midi(tmp_path / "single.mid", line([50, 57, 53, 59, 52]))
    write_midi(folder / "one.mid", line([70, 77, 72, 79, 71]))
    said = command("train", zipped, folder, single, "--out", out, "--preset", "idyom")
    assert "broken.mid: left out: not a MIDI file" in said
    assert sum(map(int, re.findall(r"(\d+) melodies", said))) == 14


def test_a_seed_repeats(train, out):
    def digest(seed):
        train(*QUICK, "--seed", seed, "--overwrite")
        return ModelFile.load(out).digest()

    assert digest(1) == digest(1) != digest(2)


def test_a_seed_repeats_the_streams_too(tunes):
    def digest(seed):
        recipe = Recipe(width=8, layers=1, lanes=2, epochs=1, seed=seed)
        task = seeded_task(Lstm(), *held_out(tunes), recipe)
        Trainer(task, recipe).run(validations=1)
        return task.model_file({}).digest()

    assert digest(1) == digest(1) != digest(2)


def test_a_time_budget_ends_the_run(tunes):
    recipe = Recipe(width=8, layers=1, lanes=2, epochs=1e6, minutes=1)
    trainer = Trainer(seeded_task(Lstm(), *held_out(tunes), recipe), recipe)
    trainer.run(clock=lambda: 10 * trainer.progress.steps)
    assert (trainer.progress.steps, trainer.progress.done) == (6, 1)
    assert trainer.progress.best_bits < trainer.progress.first_bits


def test_ctrl_c_keeps_the_run_and_resume_finishes_it(train, tunes, out):
    arguments = [COMMAND, "train", tunes, "--out", out, *QUICK, "--epochs", 1e9, "--minutes", 1]
    with subprocess.Popen(list(map(str, arguments)), stderr=subprocess.PIPE, text=True) as process:
        next(itertools.dropwhile(lambda said: "held out" not in said, process.stderr))
        process.send_signal(signal.SIGINT)
        assert "add --resume" in process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, out.exists()) == (130, False)

    with pytest.raises(SurpriseError, match="unfinished run"):
        train(*QUICK)
    for other in (["--width", 12], ["--feature", "pitch"], ["--validation", 0.5]):
        with pytest.raises(SurpriseError, match="other files or another network"):
            train(*QUICK, *other, "--resume")
    assert re.search(r"resuming at [1-9]\d*%", train(*QUICK, "--resume"))
    assert ModelFile.load(out).details["steps"] >= 20
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize(("content", "cause"), [(None, "there is no"), (b"noise", "damaged")])
def test_resume_needs_a_whole_checkpoint(train, out, content, cause):
    if content:
        out.with_name(f"{out.name}.checkpoint").write_bytes(content)
    with pytest.raises(SurpriseError, match=cause):
        train(*QUICK, "--resume")


def test_it_does_not_overwrite(tunes, out):
    out.write_text("precious")
    result = run("train", tunes, "--out", out)
    assert (result.returncode, result.stderr.count("\n"), out.read_text()) == (1, 1, "precious")
    assert "--overwrite" in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["nowhere.mid"], "no such file"),
        (["--preset", "thesys"], "did you mean 'thesis'"),
        (["--preset", "thesis", "--feature", "pich"], "did you mean 'pitch'"),
        (["--preset", "idyom", "--viewpoint", "cpin"], "did you mean 'cpint'"),
        (["--preset", "idyom", "--epochs", 2], "--epochs does not go with --preset idyom"),
        (["--preset", "transformer", "--width", 40], "multiple of 32"),
        (["--feature", "pitch"], "--feature does not go with --preset lstm"),
        (["--viewpoint", "cpint"], "--viewpoint does not go with --preset lstm"),
        (["--from", "lstm", "--width", 8], "--width does not go with --from"),
        (["--from", "lstm", "--preset", "thesis"], "is of the lstm preset"),
        (["--from", "idyom"], "cannot be trained further"),
        (["--from", "nothing"], "there is no model"),
        (["--minutes", "nan"], "not a finite number"),
    ],
)
def test_bad_options_are_refused(train, out, options, cause):
    with pytest.raises((SurpriseError, click.UsageError), match=cause):
        train(*options)
    assert not out.exists()


def test_validation_0_trains_on_every_piece(train, tunes, out):
    said = train("--preset", "idyom", "--validation", 0)
    assert "training on 12 melodies (480 notes); holding out none" in said
    everything = fit([read_melody(source) for source in find_files([tunes])])
    assert ModelFile.load(out).digest() == everything.digest()

    said = train(*QUICK, "--validation", 0, "--overwrite")
    assert "training bits a note" in said
    assert "held" not in said
    assert ModelFile.load(out).details["validation_bits"] is None


def test_a_single_take_is_adapted_to_with_its_end_held_out(command, train, tunes, out):
    train(*TINY, "--minutes", 1e-6)
    said = command("train", tunes / "tune0.mid", "--from", out, "--out", out, "--overwrite")
    assert re.findall(r"\((\d+) notes", said) == ["31", "9"]
    assert bits(said)[1] <= bits(said)[0]


def test_every_tune_of_a_book_is_trained_on_held_out_or_accounted_for(command, out, tmp_path):
    tunes = ["CDEFG", "CEGEC", "GFEDC", "CGCGC", "CDCDE", "C"] + ["CDEFG"] * 14
    book = "".join(f"X:1\nK:C\nV:1\nc'8|\nV:2\n{tune}|\n\n" for tune in tunes)
    (tmp_path / "book.abc").write_text(book), (tmp_path / "cover.pdf").touch()
    said = command(
        "train", tmp_path, "--out", out, "--preset=idyom", "--track=2", "--validation=0.5"
    )
    assert "passed over 1 file: 1 .pdf" in said
    assert "book.abc#6: left out: fewer than 4" in said
    counts = re.findall(r"(?:training on|holding out|left out) (\d+) ", said)
    assert (len(counts), sum(map(int, counts))) == (3, 19)


def test_too_little_music_is_refused(command, tunes, out, tmp_path):
    with pytest.raises(SurpriseError, match="two pieces or more"):
        command("train", tunes / "tune0.mid", "--out", out)
    with pytest.raises(SurpriseError, match="holds no MIDI files"):
        command("train", tmp_path, "--out", out)


def test_a_network_too_large_to_load_is_refused_before_its_run(train, out, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_BYTES", limits.MEGABYTE + 1000)
    with pytest.raises(SurpriseError, match="make it smaller"):
        train(*QUICK, "--epochs", 1e9)
    assert not out.exists()
