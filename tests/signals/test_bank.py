import math

import numpy as np
import pytest

from surprise_live.errors import SurpriseError
from surprise_live.live.settings import resolve
from surprise_live.messages import Expectation, Key, Note, Reset
from surprise_live.scoring import Scoring
from surprise_live.scoring.models import load_models
from surprise_live.signals.bank import SignalBank
from surprise_live.signals.ready_made import calibration
from tests.signals.playing import bank_of, follow, note, perform, wander
from tests.support import SCALE, line

READY_MADE = ["level", "uncertainty", "envelope", "jolt", "resolution", "tension", "interest"]
AT_REST = dict.fromkeys([*READY_MADE, "chord_level", "chord_uncertainty", "chord_jolt"], 0.0)
MINE = {
    "swing": "deviation(pitch, 4)",
    "wide": "swing > 3",
    "often_wide": "mean(wide, 8)",
    "leap": "maximum(abs(interval), 3) / gap",
    "heat": "decayed_mean(level, 4) + density",
}


@pytest.fixture(scope="module")
def solo():
    return perform(wander(0))


def after(surprisal, entropy, bank=None):
    """The signals after a few ordinary notes and then this one."""
    bank = bank or bank_of()
    for position in range(8):
        bank.hear(note(position, position / 2))
    bank.hear(note(8, 4.0, surprisal=surprisal, entropy=entropy))
    bank.hear(Expectation(entropy, np.full(128, 1 / 128)))
    return bank.read(4.0)


def test_changing_one_request_leaves_every_signal_off_its_route_exactly_equal(solo):
    bank = bank_of(**MINE)
    before = follow(bank, solo)
    changed = follow(bank_of(**MINE | {"swing": "deviation(pitch, 2)"}), solo)
    moved = {
        name
        for old, new in zip(before, changed, strict=True)
        for name in bank.names
        if old.get(name) != new.get(name)
    }
    route = set(bank.plan.reach("deviation(pitch, 4)")) & set(bank.names)
    assert moved == route == {"swing", "wide", "often_wide"}


def test_equal_requests_are_one_request_with_two_consumers():
    plan = bank_of(a="mean( pitch+1,4.0 )", b="2 * mean((pitch + 1), 4)").plan
    assert [name for name in plan.nodes if name.startswith("mean(")] == ["mean(pitch + 1, 4)"]
    assert sorted(plan.consumers("mean(pitch + 1, 4)")) == ["a", "b"]


def test_signals_run_in_dependency_order_whatever_order_they_are_written_in():
    values = after(2, 2, bank_of(c="b + 1", b="_a * 2", _a="pitch"))
    assert (values["c"], "_a" in values) == (121, False)


@pytest.mark.parametrize(
    ("formulas", "complaint"),
    [
        ({"a": "b", "b": "mean(a, 2)"}, "cycle: .*a needs b"),
        ({"level": "level * 2"}, "cycle: level needs level"),
        ({"a": "mean(suprisal, 2)"}, "signal a: .* did you mean 'surprisal'"),
        ({"a": "roughness"}, "--listen"),
        ({"a": "1 +"}, "signal a: cannot read"),
        ({"pitch": "1"}, "already a channel"),
        ({"a/b": "1"}, "cannot be a signal's name"),
        ({"listen": ["kye"]}, "did you mean 'key'"),
        ({f"s{index}": "1" for index in range(257)}, "256"),
    ],
)
def test_a_faulty_show_is_refused_at_the_start(formulas, complaint):
    with pytest.raises(SurpriseError, match=complaint):
        bank_of(**formulas)


def test_reading_changes_nothing(solo):
    watched, readings, time = bank_of(**MINE), [], 0.0
    for message in solo:
        watched.hear(message)
        time = getattr(message, "time", time)
        watched.read(time + 7)
        if isinstance(message, Key):
            readings.append(watched.read(time))
    assert readings == follow(bank_of(**MINE), solo)


def test_a_replaced_note_leaves_no_trace():
    solo = perform(wander(0), harmony="off")
    plain, corrected = bank_of(**MINE), bank_of(**MINE)
    for message in solo:
        plain.hear(message)
        if isinstance(message, Note):
            corrected.hear(note(message.position, message.time - 0.01, 40, surprisal=20))
            corrected.hear(Expectation(7.0, np.full(128, 1 / 128)))
            corrected.hear(Key(message.time - 0.01, 40, 80))
            message = Note(*[getattr(message, key) for key in Note.__struct_fields__[:9]], True)
        corrected.hear(message)
        if isinstance(message, Key):
            assert corrected.read(message.time) == plain.read(message.time)


def test_a_reset_starts_afresh_and_the_first_notes_do_not_flash(solo):
    bank = bank_of()
    follow(bank, solo)
    bank.hear(Reset(100.0, "request"))
    assert bank.read(100.0) == AT_REST
    wild = perform([(pitch, 100 + on, 100 + off) for pitch, on, off in line([21, 108, 30])])
    first, _, second, _, third, _ = follow(bank, wild)
    assert first == second == AT_REST
    assert max(third.values()) <= 0.25


def test_the_ready_made_signals_stay_in_range_move_and_come_to_rest(solo):
    bank = bank_of()
    readings = follow(bank, solo)
    for name in READY_MADE:
        values = [reading[name] for reading in readings]
        assert 0 == min(values) < 0.2 < max(values) <= 1, name
    assert bank.read(solo[-1].time + 4) == AT_REST


def test_a_jolt_needs_confidence_and_a_resolution_needs_doubt():
    assert after(surprisal=6, entropy=0.5)["jolt"] > 0.9
    assert after(surprisal=6, entropy=6)["jolt"] < 0.1
    assert after(surprisal=1, entropy=4)["resolution"] > 0.9
    assert after(surprisal=0.1, entropy=0.5)["resolution"] == 0


def test_interest_is_an_inverted_u():
    def interest(bits):
        bank = bank_of()
        for position in range(20):
            bank.hear(note(position, position / 4, surprisal=bits))
        return bank.read(5)["interest"]

    assert max(interest(0.2), interest(9)) < 0.1 < 0.8 < interest(3)


def test_the_envelope_is_the_windowed_sum_of_surprisal():
    bank = bank_of(curve="_curve")
    for position, (time, bits) in enumerate([(0, 4), (0.5, 8)], 10):
        bank.hear(note(position, time, surprisal=bits))
    window = [math.cos(math.pi * age / 4) ** 2 for age in (1, 0.5)]
    assert bank.read(1)["curve"] == pytest.approx(4 * window[0] + 8 * window[1])


def test_a_cluster_is_tenser_than_a_triad_when_consonance_is_listening():
    def tension(chord):
        bank = bank_of(listen=["consonance"])
        follow(bank, perform(line(SCALE)))
        return follow(bank, [Key(3.2, pitch, 80) for pitch in chord])[-1]["tension"]

    assert tension([60, 61, 62, 63]) > tension([60, 64, 67]) + 0.2


def test_each_voice_has_its_own_signals(solo):
    bank = SignalBank(resolve({"voice": [{"name": "bass"}]}))
    assert follow(bank, solo)[-1] != AT_REST
    assert bank.read(solo[-1].time, "bass") == AT_REST


def test_the_marks_were_set_for_the_bundled_models():
    stored, remedy = calibration(), "run python -m benchmarks.studies.calibration --write"
    assert (stored.model_hash, stored.harmony_hash) == load_models(Scoring()).digests, remedy
