"""Rows of keys and of chords."""

import json

import numpy as np
import pandas as pd
import pytest

from surprise_live import SurpriseError, score
from surprise_live.analysis.notes import note_events
from surprise_live.analysis.study import Study
from surprise_live.ensemble import Ensemble
from surprise_live.live.settings import Layers
from surprise_live.messages import Chord, Key
from surprise_live.scoring import Scoring
from tests.analysis.music import CADENCES, loose_hands
from tests.support import write_midi


@pytest.fixture
def song(tmp_path):
    return write_midi(tmp_path / "song.mid", [(p, at, at + held) for p, at, held in CADENCES])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("listen", [None, "consonance"])
def test_keys_and_chords_hold_what_a_show_sends(engine, seed, listen):
    notes, ensemble = loose_hands(seed), Ensemble(Scoring(), engine.predictor)
    sent = [message for event in note_events(notes) for message in ensemble.handle(event)]
    sent += ensemble.finish()
    keys = [m for m in sent if isinstance(m, Key) and m.velocity]
    chords = [m for m in sent if isinstance(m, Chord)]
    for rows, messages, own in (("keys", keys, "pitch"), ("chords", chords, "pitches")):
        scores = score(notes, rows=rows, listen=listen)
        for name in ("time", "surprisal", "entropy", own):
            assert list(scores[name]) == [getattr(message, name) for message in messages]


@pytest.mark.parametrize("seed", range(5))
def test_the_melody_keys_are_the_final_notes(seed):
    notes = loose_hands(seed)
    keys, shared = pd.DataFrame(score(notes, rows="keys")), ["time", "pitch", "duration"]
    assert len(keys) == len(notes) > keys.is_melody.sum()
    np.testing.assert_array_equal(keys[keys.is_melody][shared], pd.DataFrame(score(notes))[shared])


def test_csv_and_json_lines_give_a_chord_its_keys_name_and_sequel(printed, table, song):
    options = song, "--rows", "chords", "--distribution"
    first, *_, last = table(*options)
    assert list(first)[:6] == ["file", "time", "pitches", "name", "surprisal", "entropy"]
    assert (first["pitches"], first["name"], last["name"]) == ("48 55 64 72", "C", "F#")
    nested = json.loads(printed(*options, "--format", "jsonl").splitlines()[0])
    assert nested["pitches"] == [48, 55, 64, 72]
    assert nested["next"] == [float(first[f"next_{place}"]) for place in range(12)]
    assert (first["harmony"], len(first["harmony_hash"])) == ("harmony", 12)
    assert score(song, rows="chords")["rarity"].argmax() == 9


def test_note_rows_begin_with_the_columns_of_the_first_release(table, song):
    released = "file index time pitch velocity surprisal probability entropy timing_surprisal"
    released += " position voice model model_hash confidence"
    assert " ".join(table(song)[0]).startswith(released)


@pytest.mark.parametrize("rows", ["keys", "chords"])
def test_a_summary_counts_and_averages_the_rows(rows):
    each, summary = (score(CADENCES, rows=rows, summary=s, listen="key") for s in (False, True))
    assert summary[rows].tolist() == [len(each["time"])]
    assert summary["mean_surprisal"] == pytest.approx([each["surprisal"].mean()])
    assert summary["signal_level"] == pytest.approx([np.nanmean(each["signal_level"])])


def test_each_voice_has_its_own_chords(table, song):
    rows = table(song, "--rows", "chords", "--voice", "left:keys=0-59")
    assert {row["voice"]: row["pitches"] for row in rows[:2]} == {"": "64 72", "left": "48 55"}


def test_only_the_model_that_a_row_needs_is_loaded():
    def credits(rows, **options):
        return list(Study(Layers(options=options), rows=rows).scorers[0].credits)[::2]

    assert credits("notes", harmony="missing") == ["model"]
    assert credits("keys", model="missing") == credits("chords") == ["harmony"]
    assert credits("chords", listen=["key"]) == ["model", "harmony"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--rows keys --harmony off", "harmony model, which is off"),
        ("--rows chords --harmony off", "harmony model, which is off"),
        ("--rows keys --distribution", "no distribution"),
        ("--rows keys --model lstm --model idyom", "with --harmony"),
    ],
)
def test_what_makes_no_sense_is_refused_before_any_row(printed, song, options, complaint):
    with pytest.raises(SurpriseError, match=complaint):
        printed(song, *options.split())
