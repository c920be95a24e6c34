"""The `sound` listener as a whole: its surprisal, its readouts, and the ways to reach it."""

import re

import numpy as np
import pytest
import soundfile
import torch

from benchmarks.studies.sound import measures
from benchmarks.studies.sound.networks import Mixture
from surprise_live import score
from surprise_live.conformance import check_listener
from surprise_live.events import SOUND_RATE, Sound
from surprise_live.messages import Reset, Signals
from surprise_live.model.store import ModelFile
from surprise_live.plugins import SOUND_FRAME_RATE
from surprise_plugins.listeners.sound import SoundListener, context, surprisal
from surprise_plugins.listeners.sound.analysis import Analysis
from surprise_plugins.listeners.sound.listener import CHANNELS
from surprise_plugins.listeners.sound.spectra import Block
from tests.listeners.sounds import frames_of, measure, noise, sine, strokes, times, tone, tune
from tests.signals.playing import bank_of
from tests.support import eventually, run

TUNE = [60, 62, 64, 65, 67, 69, 67, 65, 64, 62]
READOUTS = ["sound_surprise", "sound_jolt", "sound_arousal", "sound_tension", "sound_groove"]


def bits(sound):
    return measure(sound, "surprisal")["surprisal"]


def readouts(sound):
    """Each of them ten times a second."""
    bank = bank_of(["sound"])
    bank.hear_sound(Sound(0, sound.astype(np.float32)))
    rows = [bank.read(time) for time in np.arange(0.1, len(sound) / SOUND_RATE + 1, 0.1)]
    return {name.removeprefix("sound_"): np.array([row[name] for row in rows]) for name in READOUTS}


def test_it_conforms():
    check_listener(SoundListener)


def test_the_kernel_matches_torch(monkeypatch):
    torch.manual_seed(0)
    network = Mixture([0.1, 0.3])
    torch.nn.init.normal_(network.trunk.place)
    model = ModelFile("sound", network.export(1), {"noise": 0.3})
    monkeypatch.setattr(surprisal, "_load", lambda: surprisal.weights_of(model))
    block = Block().then(frames_of(tune(TUNE[:3] * 2) + noise(2.4) / 10))
    memory, expected = context.Context(), []
    for power in context.band_powers(block):
        shape = torch.tensor(memory.step(power))
        expected.append(network(torch.tensor(memory.rows)[None], shape[None])[0, 1].item())
    assert surprisal.Surprisal().measure(Analysis(block))[:, 0] == pytest.approx(expected, rel=1e-3)


def test_gain_does_not_move_surprisal():
    sound = tune(TUNE)
    assert bits(sound / 300) == pytest.approx(bits(sound * 3), abs=0.02)


def test_a_passage_is_less_surprising_when_heard_again_until_a_reset():
    frames, listener = frames_of(tune([60, 69, 63, 74, 58, 65, 71, 61])), SoundListener()
    first = listener.hear_sound(frames, ["sound_surprisal"])
    listener.hear(Reset(0, "silence"))
    assert listener.hear_sound(frames, ["sound_surprisal"])[86:].mean() < 0.6 * first[86:].mean()
    listener.hear(Reset(0, "request"))
    assert np.array_equal(listener.hear_sound(frames, ["sound_surprisal"]), first)


def test_a_leap_out_of_key_surprises_more_than_a_step_and_a_held_note_least():
    def answer(sound):
        return measures.at_notes(measures.bundled(sound), [4])[0, 0]

    held = np.r_[tune(TUNE[:-1]), tone(62, seconds=1)]
    assert answer(held) < answer(tune([*TUNE, 60])) < answer(tune([*TUNE, 73]))


def test_the_memory_goes_round_and_still_recalls():
    shapes = np.random.default_rng(0).random((40, context.BANDS)) ** 8
    memory = context.Context()
    for step in range(context.MEMORY_STEPS + 50):
        shape = memory.step(shapes[step % 40])
    assert memory.rows[context.RECALLED] == pytest.approx(shape, abs=0.02)


def test_the_weights_say_how_they_were_made():
    assert ModelFile.load(surprisal.WEIGHTS).details.keys() >= {"command", "data", "seed"}


def test_the_readouts_tell_a_dance_from_a_lullaby_and_from_a_clash():
    beats = np.arange(0.1, 8, 0.5)
    drums = strokes(beats, 8, body=6 * sine(70, 0.15)) + strokes(beats + 0.25, 8, [1, 2])
    lullaby = readouts(tune(TUNE, 0.8) / 10)
    dance = readouts(drums + tune(TUNE * 2))
    clash = readouts(tone(60, 61, 66, 67, 71, seconds=8) * times(8) / 8)
    assert dance["arousal"][75] > lullaby["arousal"][75] + 0.25
    assert dance["groove"][75] > 0.6 > 0.1 > clash["groove"][75]
    assert clash["tension"][75] > lullaby["tension"][75] + 0.25
    for values in (*dance.values(), *clash.values(), *lullaby.values()):
        assert 0 == values[-1] <= values.min() <= values.max() <= 1


def test_a_sudden_change_flashes_and_silence_and_hiss_move_nothing():
    values = readouts(np.r_[tune(TUNE * 2), tone(42, 49, 73, 78) + noise()])
    assert values["jolt"][:79].max() < 0.5 < values["jolt"][80:83].max()
    assert values["surprise"][80:83].max() > 0.9
    for quiet in (np.zeros(3 * SOUND_RATE), noise(3) / 1000):
        assert not np.any(list(readouts(quiet).values()))


def test_a_show_sends_a_few_channels_with_no_notes_and_the_editor_reads_them_all(show):
    show, sound = show(listen=["sound"], send_signal=["sound_chroma_*"]), tone(69, seconds=1)
    show.session.score(Sound(show.session.now(), sound.astype(np.float32)))

    def sent():
        heard = [message for message in show.heard if isinstance(message, Signals)]
        return [message.values for message in heard if message.values.get("sound_chroma_9") == 1]

    eventually(sent)
    names = {name for name in sent()[-1] if name.startswith("sound_") and "chroma" not in name}
    basics = "surprisal", "loudness", "onset_strength", "centroid", "roughness", "tempo"
    assert names == {*READOUTS, *(f"sound_{name}" for name in basics)}

    def editor_has_all():
        show.session.score(Sound(show.session.now() - 0.1, sound[:4410].astype(np.float32)))
        return CHANNELS.keys() <= (show._editor.read_signals(None).result(20) or {}).keys()

    show._signals.widen(show.session.settings)
    eventually(editor_has_all)


def test_frames_of_a_file_have_every_channel_and_explain_agrees(tmp_path):
    sound = tune(TUNE[:4]).astype(np.float32)
    soundfile.write(path := tmp_path / "tune.wav", sound, SOUND_RATE, "FLOAT")
    rows = score(path, rows="frames", rate=SOUND_FRAME_RATE, listen="sound")
    for name, values in measure(sound).items():
        assert np.array_equal(rows[f"signal_sound_{name}"][1:], values), name

    at = rows["time"][200]
    text = run("explain", "sound_tension", path, "--at", at, "--listen", "sound").stdout
    assert float(re.match(r"\S+ at \S+ s is (\S+)", text)[1]) == rows["signal_sound_tension"][200]
    assert "172.266 frames of sound a second" in text
