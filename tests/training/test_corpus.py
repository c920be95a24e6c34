import numpy as np
import pytest

from surprise_live import SurpriseError
from surprise_live.sources.library import MusicFile, find_files
from surprise_live.training.corpus import Melody, read_melody, split
from surprise_plugins.presets.thesis.corpus import distinct, read_line, stretches
from tests.support import SCALE, line, write_midi


def test_the_parts_of_a_piece_stay_on_one_side(tmp_path):
    rng = np.random.default_rng(0)
    for piece in range(10):
        for name in (f"q{piece}_part1__00", f"q{piece}_part2__00", f"q{piece}_part2__01"):
            write_midi(tmp_path / f"{name}.mid", line(rng.integers(55, 75, 20).tolist()))
    melodies = [read_melody(source) for source in find_files([tmp_path])]
    training, validation = split(melodies, 0.3)
    assert (len(training), len(validation)) == (21, 9)
    assert {m.piece for m in training}.isdisjoint(m.piece for m in validation)
    assert {m.piece for m in split(melodies[::-1], 0.3)[1]} == {m.piece for m in validation}


def test_a_transposed_copy_of_a_training_tune_is_not_held_out():
    rng, times = np.random.default_rng(0), np.arange(20.0)
    tunes = [Melody("", f"tune{n}", rng.integers(55, 75, 20), times) for n in range(10)]
    [original, *_], [held, other] = split(tunes, 0.2)
    copy = Melody("", held.piece, original.pitches + 2, times)
    assert split([copy if tune is held else tune for tune in tunes], 0.2)[1] == [other]


@pytest.fixture
def read(tmp_path):
    return lambda notes: read_line(MusicFile(write_midi(tmp_path / "tune.mid", notes)))


def test_the_thesis_keeps_notes_that_touch(read):
    tune = read(line([60, 60, 62, 64, 64], gap=0.5, length=1))
    assert tune.pitches.tolist() == [60, 60, 62, 64, 64]
    assert tune.durations == pytest.approx([0.5] * 5)


@pytest.mark.parametrize(
    ("notes", "cause"), [(line(SCALE, length=1.01), "overlap"), (line(SCALE[:4]), "fewer than 5")]
)
def test_the_thesis_leaves_out_overlapping_and_short_melodies(read, notes, cause):
    with pytest.raises(SurpriseError, match=cause):
        read(notes)


def test_a_fingerprint_is_the_first_ten_pitches_and_durations(read):
    opening = [*SCALE, 74, 76]
    first, other_ending = read(line([*opening, 77])), read(line([*opening, 60]))
    other_tenth, slower = read(line([*opening[:9], 60, 77])), read(line(opening, gap=0.5))
    kept = distinct([first, other_ending, other_tenth, slower])
    assert list(map(id, kept)) == [id(first), id(other_tenth), id(slower)]


def test_stretches_keep_their_place_in_the_beat(read):
    tune = read(line(SCALE * 17, gap=0.3))
    parts = list(stretches(tune))
    assert [len(part.pitches) for part in parts] == [64, 64, 8]
    assert [part.times[0] for part in parts] == pytest.approx([0, 0.2, 0.4])
