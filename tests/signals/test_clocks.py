"""Which ticks a request samples on, and that nothing more than is used gets worked out."""

import math
import random

import numpy as np
import pytest

from surprise_live.errors import SurpriseError
from surprise_live.messages import Expectation, Key
from surprise_live.plugins import Listener, SignalSpec
from surprise_live.signals.explanation import catalogue, explain
from surprise_live.signals.listeners import CheckedListener
from tests.signals.playing import bank_of, chord, follow, note, perform, wander

EXPECTATION = Expectation(2.0, np.full(128, 1 / 128))
CLUSTER = (36, 37, 38)


class Counter(Listener):
    """As released listeners are: it declares no clock."""

    signals = {"struck": SignalSpec("keys struck", 0, 1e9)}

    def __init__(self):
        self.struck, self.latest, self.readings = 0, 0.0, 0

    def hear(self, message):
        self.struck += isinstance(message, Key) and message.velocity > 0
        self.latest = max(self.latest, getattr(message, "time", 0.0))

    def read(self, time):
        assert time >= self.latest
        self.readings += 1
        return {"struck": float(self.struck)}


class Wave(Counter):
    signals = {
        "wave": SignalSpec("a sine, as high as the keys struck", clock="frames", frame_rate=200),
        "swell": SignalSpec("its recent peak", derived="maximum(wave, 1)"),
    }

    def read(self, time):
        return {"wave": super().read(time)["struck"] * math.sin(2 * math.pi * time)}


def bank_with(listener, **formulas):
    return bank_of(["ear"], lambda name, table: listener, **formulas)


def strike(time, *pitches, surprisal=None):
    return [
        Key(time, pitch, 80, surprisal=surprisal, joins=index > 0)
        for index, pitch in enumerate(pitches)
    ]


def test_clusters_in_the_left_hand_raise_a_request_on_roughness():
    bank = bank_of(["consonance"], peak="decayed_peak(roughness, 1)")
    assert follow(bank, [note(0, 0.0, 84), Key(0.0, 84, 80)])[-1]["peak"] < 0.01
    assert follow(bank, strike(0.5, *CLUSTER))[-1]["peak"] > 0.5


def test_a_formula_chooses_its_clock():
    bank = bank_of(**{clock: f"sum(1, 9, {clock})" for clock in ("notes", "chords", "keys")})
    for step in range(2):
        follow(bank, [note(step, step), *strike(step, 60, 64, 67, surprisal=1.0)])
        bank.hear(chord(step, [60, 64, 67]))
    follow(bank, [*strike(2, 48, surprisal=1.0), chord(2, [48])])
    values = bank.read(3)
    assert (values["notes"], values["chords"], values["keys"]) == (2, 3, 7)


def test_without_a_harmony_model_a_chord_still_ticks_once_and_is_heard_whole():
    bank = bank_of(["consonance"], rough="mean(roughness, 4, chords)", count="sum(1, 4, chords)")
    values = follow(bank, strike(0.0, 62, 61, 60))[-1]
    assert values["rough"] == values["roughness"] > 0.3
    assert follow(bank, strike(1.0, 40, 47))[-1]["count"] == 2


@pytest.mark.parametrize(
    ("formula", "clock"),
    [
        ("mean(1, 4)", "notes"),
        ("mean(2 * key_pitch, 4)", "keys"),
        ("mean(key_pitch - pitch, 4)", "notes"),
        ("mean(key_pitch * chord_size, 4)", "chords"),
        ("mean(wave * key_pitch, 4)", "keys"),
        ("mean(swell, 4)", "frames"),
        ("trend(mean(pitch, 4, keys), 4)", "keys"),
    ],
)
def test_mixed_inputs_take_the_slowest_clock(formula, clock):
    assert bank_with(Wave(), mine=formula).plan.nodes["mine"].clock == clock


def test_a_listener_with_no_clock_is_sampled_at_notes_with_all_the_keys_of_that_instant():
    bank = bank_with(Counter(), total="sum(struck, 9)")
    played = [note(0, 0.0), EXPECTATION, *strike(0.0, 60, 48, 52), *strike(0.5, *CLUSTER)]
    assert follow(bank, played)[-1]["total"] == 3


def test_a_note_that_is_sent_late_counts_from_its_true_time():
    formulas = {
        "peak": "decayed_peak(surprisal, 1)",
        "age": "since",
        "keys": "hann_sum(1, 2, keys)",
    }
    punctual, late = (bank_with(Counter(), **formulas) for _ in range(2))
    own, other = Key(1.0, 60, 80), Key(1.04, 40, 80, joins=True)
    follow(punctual, [note(0, 1.0), EXPECTATION, own, other])
    follow(late, [own, other])
    late.read(1.06)
    follow(late, [note(0, 1.0), EXPECTATION])
    assert (late.read(1.0)["peak"], late.read(1.0)["age"]) == (2, 0)
    assert late.read(1.5) == punctual.read(1.5)


def test_a_key_that_is_older_than_the_last_counts_as_struck_with_it():
    bank = bank_of(peak="decayed_peak(key_pitch, 0.01)", count="sum(1, 1, keys)")
    values = follow(bank, [Key(1.0, 60, 80), Key(0.95, 40, 80)])[-1]
    assert (values["peak"], values["count"]) == (60, 2)


def test_frames_are_evenly_spaced_at_the_rate_that_a_listener_declares():
    bank = bank_with(Wave(), count="sum(1, 30, frames)", spread="deviation(wave, 2)")
    bank.hear(Key(0.0, 60, 80))
    values = bank.read(40.0025)
    assert (values["count"], values["swell"]) == (6000, 1)
    assert values["spread"] == pytest.approx(0.5**0.5)


def test_frames_pause_in_a_long_silence():
    bank = bank_of(count="sum(1, 1, frames)")
    assert follow(bank, [Key(0.0, 60, 80), Key(1e9, 60, 80)])[-1]["count"] == 0
    assert bank.read(1e9 + 2.01)["count"] == 50


def test_no_clock_depends_on_how_often_it_is_read_even_when_events_come_late():
    formulas = {
        "a": "decayed_mean(wave, 1)",
        "b": "mean(a + mean(key_pitch, 1), 2, notes)",
        "c": "hann_sum(b + jolt, 1, frames)",
        "d": "mean(c + b, 2, keys) + trend(c, 3, chords)",
    }
    often, seldom = (bank_with(Wave(), **formulas) for _ in range(2))
    chance, time = random.Random(0), 0.0
    for message in perform(wander(0, 30)):
        arrival = getattr(message, "time", 0) + chance.uniform(0, 0.06)
        while time < arrival:
            often.read(time)
            time += chance.uniform(0, 0.03)
        often.hear(message)
        seldom.hear(message)
    assert often.read(time) == seldom.read(time)
    assert often.read(time).keys() >= formulas.keys()


def test_an_expectation_that_a_release_changes_reaches_the_frames_at_that_release():
    often, seldom = (bank_of(doubt="mean(next_entropy, 4, frames)") for _ in range(2))
    for bank in (often, seldom):
        follow(bank, [note(0, 0.0), EXPECTATION, Key(0.0, 60, 80)])
    often.read(0.9)
    for bank in (often, seldom):
        follow(bank, [Expectation(4.0, EXPECTATION.probabilities), Key(1.0, 60, 0)])
        assert bank.read(2.09)["doubt"] == 3


def test_a_reading_at_a_note_is_the_only_pass_through_the_graph():
    ear = Counter()
    bank = bank_with(ear, total="sum(struck, 9)")
    for step in range(5):
        for message in (note(step, step), EXPECTATION, *strike(step, 60, 48)):
            bank.hear(message)
        bank.read(step)
    assert ear.readings == 5


def test_what_nothing_reads_is_not_worked_out():
    ear = Counter()
    bank = bank_with(ear, _unused="mean(struck, 2, frames) + mean(struck, 2, keys)")
    for message in perform(wander(0, 10)):
        bank.hear(message)
    assert ear.readings == 0
    assert not bank.graphs[None].values(9).keys() & {"_unused", "density"}


def test_a_fresh_bank_shares_the_plan_and_nothing_that_was_heard():
    used, solo = bank_of(["key"], span="range(pitch, 9)"), perform(wander(0, 20))
    first = follow(used, solo)
    fresh = used.fresh()
    assert fresh.plan is used.plan
    assert follow(fresh, solo) == first


def test_explain_shows_clocks():
    plan = bank_with(Wave(), mine="mean(swell, 2) + sum(key_pitch, 1)").plan
    text = "\n".join(explain(plan, "mine", []))
    assert "mean(swell, 2)  (request, on 200 frames a second) The mean over the frames" in text
    assert "key_pitch  (channel, on keys)" in text
    assert ["chord_size", "chords"] in [line.split()[:2] for line in catalogue(plan)]


def test_a_formula_with_an_unknown_clock_is_refused():
    with pytest.raises(SurpriseError, match="its clock; write one of notes, chords, keys, frames"):
        bank_of(mine="mean(pitch, 4, bars)")


@pytest.mark.parametrize("fault", [{"clock": "bars"}, {"frame_rate": 0}, {"frame_rate": 44100}])
def test_a_listener_with_a_bad_clock_is_refused(monkeypatch, fault):
    ear = Counter()
    ear.signals = {"struck": SignalSpec("1", **fault)}
    monkeypatch.setattr("surprise_live.plugins.start", lambda *_: ear)
    with pytest.raises(SurpriseError, match="the ear listener gives struck a"):
        CheckedListener("ear", {})
