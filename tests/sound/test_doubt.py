"""A wrong guess at sound looks like a surprise, so a doubtful note must not flash."""

import pytest

from surprise_live.analysis.scorer import Scorer
from surprise_live.demo import demo_events
from surprise_live.events import NoteOn
from surprise_live.live.settings import Layers
from surprise_live.messages import Chord, Key, Note


def highest_jolts(confidence, lowest_pitch):
    events = [e for e in demo_events() if getattr(e, "pitch", lowest_pitch) >= lowest_pitch]
    for event in events:
        if isinstance(event, NoteOn):
            event.confidence = confidence
    hearing, readings = Scorer(Layers(), signals=True).start(), []
    for message in hearing.heard(events):
        if isinstance(message, Note | Key) and message.velocity:
            assert message.confidence <= confidence
        if isinstance(message, Key | Chord):
            readings.append(hearing.signals(getattr(message, "complete", message.time), None))
    return {name: max(each.get(name, 0) for each in readings) for name in ("jolt", "chord_jolt")}


@pytest.mark.parametrize("lowest_pitch", [0, 60], ids=["two hands", "one"])
def test_the_demos_wrong_note_flashes_only_if_it_is_sure(lowest_pitch):
    assert highest_jolts(0.95, lowest_pitch)["jolt"] >= 0.5
    assert max(highest_jolts(0.69, lowest_pitch).values()) < 0.5


def test_a_chords_notes_may_be_found_at_different_times():
    found = [(48, 0.0, 0.04), (64, 0.01, 0.05), (67, 0.02, 0.16), (72, 0.5, 0.54)]
    events = [NoteOn(time, pitch, 80, confidence=0.9, arrived=at) for pitch, time, at in found]
    messages = Scorer(Layers(), signals=True).start().heard(events)
    assert [m.pitches for m in messages if isinstance(m, Chord)] == [[48, 64, 67], [72]]
