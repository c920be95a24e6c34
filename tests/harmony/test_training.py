"""The material that the model learns from, and the command that trains it."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.studies.harmony.playing import play
from surprise_live.conformance import check_harmony
from surprise_live.events import SUSTAIN, Control, NoteOff, NoteOn
from surprise_live.model.harmony.loading import load_harmony
from surprise_live.model.harmony.player import HarmonyLstm
from surprise_live.model.store import ModelFile
from surprise_live.scoring.chord_names import HARMONY_NAMES, chord_name
from surprise_live.sources.library import find_files
from surprise_live.training.harmony.batches import UNKNOWN, Excerpts, Reading, empty_batch
from surprise_live.training.harmony.block_chords import block_chords
from surprise_live.training.harmony.pieces import NOTE, Piece, notes_and_pedal
from surprise_live.training.harmony.preset import HarmonyPreset
from surprise_live.training.harmony.progression import progression_of
from surprise_live.training.harmony.renditions import NO_PEDAL, PEDAL, render
from surprise_live.training.loop import Trainer, seeded_task
from tests.harmony.playing import CADENCE, actions_of, blocks
from tests.support import line, run, write_midi

ARPEGGIOS = line([48, 55, 64, 67] * 2 + [45, 52, 60, 64] * 2 + [41, 48, 57, 60] * 2, 0.25, 2)


def table(notes):
    return np.array([(onset, release, pitch, 80) for pitch, onset, release in notes], NOTE)


def reduced(notes, seed):
    keys = block_chords(table(notes), np.random.default_rng(seed))
    return [keys["pitch"][keys["start"] == time].tolist() for time in np.unique(keys["start"])]


def test_keys_are_paired_with_their_releases_and_the_pedal_with_its():
    notes, pedal = notes_and_pedal(
        [
            NoteOff(0.0, 50),
            NoteOn(0.0, 60, 70),
            Control(0.1, SUSTAIN, 90),
            Control(0.2, SUSTAIN, 127),
            NoteOn(0.3, 64, 50),
            NoteOff(0.5, 60),
            Control(0.7, SUSTAIN, 0),
        ]
    )
    assert notes.tolist() == [(0, 0.5, 60, 70), (0.3, 1.3, 64, 50)]
    assert pedal.tolist() == [[0.1, 0.7]]


def test_the_harmonies_of_arpeggios_are_found_and_can_be_played_as_blocks():
    progression = progression_of(table(ARPEGGIOS))
    assert [HARMONY_NAMES[harmony] for harmony in progression.harmonies] == ["C", "Am", "F"]
    assert progression.starts.tolist() == [0, 2, 4]
    reductions = [reduced(ARPEGGIOS, seed) for seed in range(200)]
    names = {tuple(map(chord_name, chords)) for chords in reductions}
    assert ("C", "Am", "F") in names
    assert any({"Bm7b5", "Bm7"} & set(each) and "E7" in each for each in names)  # A two-five.
    assert any(len(chords) > 12 for chords in reductions)  # A chord for each change of sound.


@pytest.mark.parametrize("seed", range(12))
def test_even_one_chord_can_be_reduced(seed):
    assert 0 in {pitch % 12 for chord in reduced(blocks(CADENCE[:1]), seed) for pitch in chord}


@pytest.mark.parametrize("seed", range(20))
def test_a_rendition_keeps_every_key_and_lets_each_one_up(seed):
    notes = table(blocks(CADENCE))
    actions = render(notes, NO_PEDAL, seed % 4 == 0, np.random.default_rng(seed))
    assert (np.diff(actions["time"]) >= 0).all()
    keys = actions[actions["pitch"] != PEDAL]
    downs, ups = (np.sort(keys["pitch"][(keys["velocity"] > 0) == down]) for down in (True, False))
    assert downs.tolist() == ups.tolist()
    assert len(set(downs - np.sort(notes["pitch"]))) == 1


def test_what_is_known_at_a_key_does_not_depend_on_the_keys_after_it():
    batches = []
    for last in [(48, 64, 67, 72), (49, 65, 68)]:
        batches.append(empty_batch(4 * len(CADENCE), 1))
        Reading(actions_of(blocks([*CADENCE, last]))).read_into(batches[-1], 0)
    one, other = (batch._asdict() for batch in batches)
    differing = {name for name in one if not np.array_equal(one[name], other[name])}
    assert differing == {"next_key", "next_set", "next_harmony"}


def test_any_piece_however_odd_makes_batches():
    random, batch = np.random.default_rng(0), empty_batch(8, 1)
    odd = [
        blocks([range(60, 68)]),
        line([0, 127] * 4, gap=1e4),
        line([60] * 8, gap=1e-4),
        line(range(30, 90), length=0),
    ]
    for notes in odd:
        excerpts = Excerpts([Piece("odd", "one", table(notes), np.array([[0, np.inf]]))], 8)
        for style in np.linspace(0, 1, 60):
            excerpts.draw(style, random).read_into(batch, 0)
            assert all(np.isfinite(part).all() for part in batch)
            assert UNKNOWN <= batch.next_key.min() <= batch.next_key.max() < 88


@pytest.fixture(scope="module")
def odd_music(tmp_path_factory):
    """Clusters that climb by minor thirds, which the bundled model has never heard."""
    folder = tmp_path_factory.mktemp("odd")
    for number in range(6):
        roots = 48 + (number + 3 * np.arange(12 + number)) % 24
        write_midi(folder / f"{number}.mid", blocks([(r, r + 1, r + 6) for r in roots.tolist()]))
    return folder


def test_train_makes_a_model_that_plays(odd_music, tmp_path):
    out = tmp_path / "mine.safetensors"
    result = run("train", odd_music, "--preset", "harmony", "--width", 8, "--out", out)
    assert result.returncode == 0, result.stderr
    check_harmony(load_harmony(str(out)))
    assert ModelFile.load(out).details["data"] == {odd_music.name: 5}


@pytest.mark.parametrize("bfloat16", [False, True])
def test_adapting_makes_odd_music_less_surprising(model, odd_music, bfloat16):
    preset = HarmonyPreset()
    held_out, *pieces = map(preset.read, find_files([odd_music]))
    recipe = replace(preset.recipe, lanes=4, bfloat16=bfloat16, **preset.adapting)
    task = seeded_task(preset, pieces, [held_out], recipe, ModelFile.load(preset.bundled()))
    trainer = Trainer(task, recipe)
    trainer.run(validations=2)
    music = actions_of(blocks([(root, root + 1, root + 6) for root in (56, 59, 62, 65)]))
    before, after = (
        sum(chord.surprisal for chord in play(each, music)[1])
        for each in (model, HarmonyLstm(trainer.model_file()))
    )
    assert after < before - 2
