"""Sound in the signal graph, through a listener whose one channel tells the frame's time."""

import gc
import random
import tracemalloc

import numpy as np
import pytest

from surprise_live.analysis.hearing import Hearing
from surprise_live.analysis.rows import chord_rows, frame_rows, note_rows
from surprise_live.conformance import check_listener
from surprise_live.ensemble import Ensemble
from surprise_live.errors import SurpriseError
from surprise_live.events import SOUND_RATE, NoteOff, NoteOn, Sound
from surprise_live.live.settings import resolve
from surprise_live.live.supervisor import SupervisedListener
from surprise_live.messages import Key, Reset
from surprise_live.model.loading import load_predictor
from surprise_live.plugins import SOUND_FRAME_RATE, Listener, SignalSpec
from surprise_live.scoring import Scoring
from surprise_live.signals.bank import SignalBank
from tests.signals.playing import bank_of, note

FRAME = 1 / SOUND_FRAME_RATE


class Ear(Listener):
    signals = {
        "newest": SignalSpec("the frame's last sample", clock="sound"),
        "oldest": SignalSpec("its first", clock="sound", is_sent=False),
    }

    def __init__(self, *_):
        self.asked = set()

    def read(self, time):
        return {}

    def hear_sound(self, frames, names):
        self.asked.update(names)
        return frames[:, [-1 if name == "newest" else 0 for name in names]].astype(float)


def ramp(seconds, size, start=0.0, port=""):
    """Blocks in which each sample is the time at which it ends."""
    samples = (start + np.arange(1, seconds * SOUND_RATE + 1) / SOUND_RATE).astype(np.float32)
    for first in range(0, len(samples), size):
        yield Sound(start + first / SOUND_RATE, samples[first : first + size], port)


def ear_bank(**formulas):
    return bank_of(["ear"], Ear, **formulas)


def feed(bank, blocks):
    for block in blocks:
        bank.hear_sound(block)


def ended_by(time):
    return pytest.approx(time // FRAME * FRAME, abs=1e-5)


def hearing_of(**formulas):
    return Hearing(Ensemble(Scoring(), load_predictor("lstm")), ear_bank(**formulas))


def test_a_reading_sees_just_the_frames_that_had_ended():
    bank = ear_bank(top="maximum(newest, 1)", count="sum(newest > 0, 600)")
    feed(bank, ramp(3, 3 * SOUND_RATE))
    assert "newest" not in bank.read(0.005)
    for time in (0.3, 2.9, 1.234):
        values = bank.read(time)
        assert values["newest"] == values["top"] == ended_by(time)
        assert values["count"] == time // FRAME


def test_neither_the_blocks_nor_the_readings_change_a_value():
    formulas = {
        "own": "median(decayed_mean(newest, 0.1) - oldest, 0.5) + trend(newest, 1, frames)",
        "mixed": "mean(newest + known(pitch, 0), 2, frames)",
        "at_notes": "sum(newest, 600, notes)",
    }
    events = []
    for step, onset in enumerate([0.4, 0.9, 4.1, 8.0]):
        events.append(NoteOn(onset, 60 + step, 80, arrived=onset + 0.08))
    events.append(NoteOff(11.0, 63))

    def take(size):
        return sorted([*ramp(12, size), *events], key=lambda event: event.arrival)

    def results(size):
        notes, chords = hearing_of(**formulas), hearing_of(**formulas)
        return (
            [row.signals for row in note_rows(notes, notes.messages(take(size)))],
            [row.signals for row in chord_rows(chords, chords.heard(take(size)))],
            [row.signals for row in frame_rows(hearing_of(**formulas), take(size), 10)],
        )

    notes, chords, frames = expected = results(1000)
    assert [row["newest"] for row in notes] == [ended_by(event.time) for event in events[:4]]
    assert all("newest" in row for row in chords)
    assert len(frames) == 121
    assert frames[3]["mixed"] == pytest.approx(0.1, abs=0.02)  # Before any note.
    assert frames[-1]["at_notes"] == pytest.approx(sum(row["newest"] for row in notes))
    for size in (333, 5 * SOUND_RATE):
        assert results(size) == expected


def test_a_silence_leaves_it_alone_and_a_request_empties_it():
    bank = ear_bank(count="sum(newest > 0, 600)")
    for second, cause in enumerate(["silence", "request"]):
        feed(bank, ramp(1, 512, second))
        bank.hear(Reset(second + 1, cause))
    feed(bank, ramp(1, 512, 2))
    assert (bank.read(2)["count"], bank.read(3)["count"]) == (344, 172)


def test_values_lapse_when_the_sound_stops_and_start_afresh_when_it_is_back():
    bank = ear_bank(count="sum(newest > 0, 600)")
    feed(bank, ramp(1, 512))
    assert bank.read(1.2)["count"] == 172
    assert not bank.read(1.6).keys() & {"newest", "count"}
    feed(bank, ramp(1, 512, 7))
    assert bank.read(7.5)["newest"] == pytest.approx(7.5, abs=FRAME)
    assert bank.read(8)["count"] == 172


def test_a_clock_that_is_corrected_either_way_loses_no_frame():
    bank, chance = ear_bank(count="sum(newest > 0, 600)"), random.Random(0)
    for block in ramp(2, 400, 1):
        block.time += chance.uniform(-0.02, 0.02)
        bank.hear_sound(block)
    assert bank.read(3.1)["count"] == 344


def test_an_input_and_a_file_take_turns_with_no_sound_lost():
    bank = ear_bank()
    for turn, (port, sign) in enumerate(2 * [("microphone", 1), ("file", -1)]):
        for block in ramp(1, 512, turn, port):
            block.samples = sign * block.samples
            bank.hear_sound(block)
        assert np.sign(bank.read(turn + 0.1)["newest"]) == sign


@pytest.mark.parametrize(
    ("options", "worked_out", "sent"),
    [
        ({}, False, False),
        ({"signal": {"own": {"formula": "mean(oldest, 1)"}}}, True, False),
        ({"send_signal": ["old*"]}, True, True),
        ({"mapping": [{"signal": "oldest", "osc": 9000, "address": "/a"}]}, True, True),
    ],
)
def test_only_what_is_used_is_worked_out_or_sent(options, worked_out, sent):
    bank = SignalBank(resolve({"listen": ["ear"], **options}), Ear)
    feed(bank, ramp(1, 512))
    assert ("oldest" in bank.read(1)) == sent
    assert ("oldest" in bank.graphs[None].listeners["ear"].asked) == worked_out


@pytest.mark.parametrize(
    ("name", "complaint"), [("oldist", "did you mean 'oldest'"), ("pitch", "define a signal")]
)
def test_asking_for_what_no_listener_has_is_refused(name, complaint):
    with pytest.raises(SurpriseError, match=complaint):
        SignalBank(resolve({"listen": ["ear"], "send_signal": [name]}), Ear)


def test_a_change_of_settings_keeps_the_past_of_what_is_unchanged():
    count = {"count": {"formula": "sum(newest > 0, 600)"}}
    old = SignalBank(resolve({"listen": ["ear"], "signal": count}), Ear)
    blocks = list(ramp(2, 300))
    feed(old, blocks[:147])
    more = count | {"late": {"formula": "sum(oldest > 0, 600)"}}
    bank = old.successor(resolve({"listen": ["ear"], "signal": more}))
    bank.take_over(old)
    assert bank.read(0.9)["newest"] == ended_by(0.9)
    feed(bank, blocks[147:])
    assert (bank.read(2)["count"], bank.read(2)["late"]) == (344, 172)


def test_memory_is_flat_even_if_nothing_is_read():
    bank = ear_bank(own="mean(newest, 1)")
    sizes = []
    tracemalloc.start()
    for start in (0, 8, 16):
        feed(bank, ramp(8, SOUND_RATE, start))
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] < sizes[0] + 60_000


def test_a_listener_of_notes_never_meets_sound():
    bank = bank_of(["key"])
    bank.graphs[None].listeners["key"].hear_sound = None
    feed(bank, ramp(2, 512))
    bank.hear(note(0, 1.9))
    assert not bank.hears_sound
    assert "tonic" in bank.read(2)


def test_in_a_show_one_that_fails_is_set_aside_and_tried_again_without_any_note(monkeypatch):
    class Deaf(Ear):
        def hear_sound(self, frames, names):
            return [] if frames.max() < 2 else super().hear_sound(frames, names)

    monkeypatch.setattr("surprise_live.plugins.load", lambda kind, name: Deaf)
    problems = []
    bank = bank_of(["ear"], lambda name, table: SupervisedListener(problems.append, name, table))
    known = []
    for block in ramp(7, SOUND_RATE):
        bank.hear_sound(block)
        known.append("newest" in bank.read(block.time + 0.5))
    assert not any(known[:5])
    assert known[6]
    assert len(problems) == 1
    assert "does not give each frame of sound a row" in problems[0]
    listener = bank.graphs[None].listeners["ear"]
    for step in range(1000):  # With no sound, nothing reads it.
        listener.hear(Key(8 + step, 60, 80))
    assert len(listener._unheard) < 300
    bank.close()


def test_the_check_catches_a_listener_that_looks_ahead():
    class Seer(Ear):
        def hear_sound(self, frames, names):
            return super().hear_sound(frames - frames.mean(), names)

    check_listener(Ear)
    with pytest.raises(AssertionError, match="however the frames are grouped"):
        check_listener(Seer)
