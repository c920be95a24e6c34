import numpy as np
import pytest

from surprise_live.conformance import check_listener
from surprise_live.errors import SurpriseError
from surprise_live.messages import Note, Reset
from surprise_plugins.listeners.style import STYLES, Style, StyleFinder
from tests.support import SCALE, analyze, line, write_midi

# The Old Hundredth (1551), in beats.
HYMN = [67, 67, 66, 64, 62, 67, 69, 71, 71, 71, 71, 69, 67, 72, 71, 69]
HYMN += [67, 69, 71, 69, 67, 64, 66, 67, 74, 71, 67, 69, 72, 71, 69, 67]
HYMN_BEATS = [2, 1, 1, 1, 1, 2, 2, 2] * 4
# Model-written: a bebop line over a ii-V-I, in swung quavers.
BEBOP = [62, 65, 69, 72, 76, 75, 74, 72, 71, 68, 70, 68, 67, 65, 63, 66]
BEBOP += [64, 67, 71, 74, 73, 70, 69, 67, 65, 64, 62, 61, 60, 57, 58, 59]


def note(pitch, time, replaces=False):
    return Note(0, time, pitch, 80, 2.0, 0.25, 2.0, None, 0, replaces)


def hear(listener, pitches, gaps, start=0.0):
    for pitch, time in zip(pitches, start + np.cumsum([0, *gaps[:-1]]), strict=True):
        listener.hear(note(pitch, float(time)))
    return listener.read(float(time))


def test_it_keeps_the_promises_of_a_listener():
    check_listener(Style)


def test_it_hears_a_hymn_and_changes_its_mind_when_the_player_turns_to_jazz():
    listener = Style()
    values = hear(listener, HYMN, 0.55 * np.array(HYMN_BEATS))
    assert max(values, key=values.get) == "style_hymn"
    values = hear(listener, BEBOP, [0.2, 0.12] * 16, start=28)
    assert max(values, key=values.get) == "style_jazz"


def test_the_key_does_not_matter():
    low, high = (hear(Style(), np.add(BEBOP, shift).tolist(), [0.2] * 32) for shift in (0, 5))
    assert low == pytest.approx(high, abs=1e-4)


def test_a_replaced_note_leaves_no_trace():
    straight, corrected = Style(), Style()
    for listener in (straight, corrected):
        hear(listener, SCALE, [0.3] * 8)
    straight.hear(note(76, 3.0))
    for pitch, replaces in [(49, False), (56, True), (76, True)]:
        corrected.hear(note(pitch, 3.0, replaces))
    assert corrected.read(3.0) == straight.read(3.0)


def test_it_has_no_opinion_before_a_note_or_after_a_reset():
    listener = Style()
    assert listener.read(0) == {}
    first = hear(listener, SCALE, [0.25] * 8)
    listener.hear(Reset(16, "silence"))
    assert listener.read(16) == {}
    assert hear(listener, SCALE, [0.25] * 8, start=32) == first


def test_asking_what_if_changes_nothing():
    finder = StyleFinder().after(60, 0)
    expected = finder.after(62, 0.3).probabilities
    finder.after(90, 0.1).after(30, 0.2)
    assert np.array_equal(finder.after(62, 0.3).probabilities, expected)


def test_a_setting_is_refused():
    with pytest.raises(SurpriseError, match="unknown key"):
        Style({"memory": 3})


def test_analyze_gives_five_signals_that_sum_to_one(tmp_path):
    for row in analyze("--listen", "style", write_midi(tmp_path / "scale.mid", line(SCALE))):
        assert sum(row["signals"][f"style_{style}"] for style in STYLES) == pytest.approx(1)
