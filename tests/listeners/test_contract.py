"""What the key, familiarity and consonance listeners all promise."""

import subprocess
import sys

import pytest

from surprise_live import plugins
from surprise_live.conformance import check_listener
from surprise_live.errors import SurpriseError
from surprise_live.messages import Key
from tests.listeners.playing import TWINKLE, Player, bash
from tests.support import analyze, line, write_midi

NAMES = ["key", "familiarity", "consonance"]
each_listener = pytest.mark.parametrize("name", NAMES)


def make(name, **table):
    return plugins.load("listener", name)(table)


def given_by(listener):
    return {name for name, spec in listener.signals.items() if not spec.derived}


@each_listener
def test_it_conforms(name):
    check_listener(lambda: make(name))


@each_listener
def test_any_playing_keeps_every_signal_a_float_within_its_range(name):
    listener, seen = make(name), set()
    for signals in bash(Player(listener), seed=1):
        for signal, value in signals.items():
            assert type(value) is float
            assert listener.signals[signal].low <= value <= listener.signals[signal].high
        seen.update(signals)
    assert seen == given_by(listener)


@each_listener
def test_a_key_that_was_detected_late_is_heard_much_like_a_punctual_one(name):
    punctual, late = make(name), make(name)
    for step, pitch in enumerate(TWINKLE):
        low, high = Key(step / 2, pitch - 12, 80), Key(step / 2 + 0.01, pitch, 80, joins=True)
        for key in (low, high):
            punctual.hear(key)
        for key in (Key(high.time, low.pitch, 80), Key(low.time, pitch, 80, joins=True)):
            late.hear(key)
    assert late.read(7) == pytest.approx(punctual.read(7), abs=0.02) != {}


@each_listener
def test_a_misspelt_option_is_refused(name):
    with pytest.raises(SurpriseError, match=rf"\[plugin.{name}\]: unknown key 'colour'"):
        make(name, colour=1)


def test_listening_does_not_import_torch():
    code = f"""
import sys
from surprise_live import plugins
for name in {NAMES}:
    plugins.load("listener", name)({{}})
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_analyze_gives_their_signals_and_later_notes_do_not_change_them(tmp_path):
    whole = write_midi(tmp_path / "a.mid", line(TWINKLE * 3))
    opening = write_midi(tmp_path / "b.mid", line(TWINKLE * 2))
    rows = analyze(whole, opening, *(f"--listen={name}" for name in NAMES))
    signals = [row["signals"] for row in rows]
    assert signals[42:] == signals[:28]
    assert (signals[41]["tonic"], signals[41]["mode"], signals[41]["chroma_0"]) == (0, 1, 1)
    assert signals[41]["familiarity"] > 0.7
