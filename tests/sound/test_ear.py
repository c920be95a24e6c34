import numpy as np
import pytest

from surprise_live.events import SOUND_INPUT_PORT, SOUND_RATE, NoteOn, Sound
from surprise_live.live.meter import Meter
from surprise_live.sound.ear import Ear
from surprise_live.sound.resampling import Resampler
from tests.sound.tunes import ONSETS, TUNE, plucked


def hear(samples, rate, cuts):
    ear = Ear(rate, "line", "a port")
    events = [event for block in np.split(samples[:, None], cuts) for event in ear.hear(block)]
    events += ear.finish()
    sound = np.concatenate([event.samples for event in events if isinstance(event, Sound)])
    return sound, [event for event in events if not isinstance(event, Sound)]


@pytest.mark.parametrize("rate", [8_000, 16_000, 22_050, 44_100, 48_000, 96_000])
def test_block_size_never_changes_a_value_and_no_rate_moves_a_note(rate):
    samples = plucked(rate=rate)
    sound, notes = hear(samples, rate, [])
    cuts = np.sort(np.random.default_rng(rate).integers(len(samples), size=600))
    in_blocks = hear(samples, rate, [1, 1, 2, *cuts])
    assert np.array_equal(sound, in_blocks[0])
    assert notes == in_blocks[1]
    assert len(sound) == pytest.approx(len(samples) * SOUND_RATE / rate, abs=1)
    struck = [note for note in notes if isinstance(note, NoteOn)]
    assert [note.pitch for note in struck] == TUNE
    assert [note.time for note in struck] == pytest.approx(ONSETS, abs=0.03)


def test_sound_at_the_listeners_rate_is_untouched():
    samples = plucked(rate=SOUND_RATE)
    assert np.array_equal(hear(samples, SOUND_RATE, [1000])[0], samples)


@pytest.mark.parametrize("rate", [44_100, 48_000, 192_000])
@pytest.mark.parametrize(("hertz", "gain"), [(100, 1), (6_000, 1), (10_000, 0), (20_000, 0)])
def test_prompt_resampling_keeps_time_and_lets_nothing_fold_back(rate, hertz, gain):
    tone = np.sin(2 * np.pi * hertz * np.arange(rate) / rate).astype(np.float32)
    heard = Resampler(rate, 16_000, prompt=True).convert(tone)
    assert len(heard) > 16_000 - 16  # Under a millisecond is held back.
    expected = gain * np.sin(2 * np.pi * hertz * np.arange(len(heard)) / 16_000)
    assert np.abs(heard - expected)[50:].max() < 0.02


def test_samples_that_are_no_numbers_count_as_silence():
    samples = plucked()
    samples[[100, 200, 300]] = np.nan, np.inf, -1e30
    sound, notes = hear(samples, 48_000, [])
    assert np.array_equal(sound, hear(plucked(), 48_000, [])[0])
    assert [note.pitch for note in notes if isinstance(note, NoteOn)] == TUNE


def test_the_meter_tells_silence_and_clipping_and_then_recovers():
    meter, peaks = Meter(), [0.1] * 100 + [0.0] * 300 + [1.0] + [0.01] * 300
    blocks = (Sound(n / 100, np.zeros(441), "", peak) for n, peak in enumerate(peaks))
    levels = [level for block in blocks if (level := meter.hear(block, None))]
    assert len(levels) == pytest.approx(len(peaks) / 10, rel=0.15)
    assert max(level.peak for level in levels) == 0

    def at(time):
        level = next(level for level in levels if level.time >= time)
        return level.peak, level.state

    assert [at(time) for time in (0.5, 2.0, 3.5, 5.0, 6.5)] == [
        (-20, "good"),
        (-120, "good"),
        (-120, "silent"),
        (-40, "clipping"),
        (-40, "good"),
    ]


@pytest.mark.parametrize(
    ("port", "now", "count"), [(SOUND_INPUT_PORT, 1, 1), (SOUND_INPUT_PORT, 5, 0), ("file", 1, 0)]
)
def test_only_an_input_that_is_still_there_has_troubles(port, now, count):
    meter = Meter()
    meter.hear(Sound(0, np.ones(441), port, 1), None)
    assert sum(meter.troubles(now).values()) == count
