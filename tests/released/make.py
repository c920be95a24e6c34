"""Writes `files/` with version 0.1.0, commit b727571. README.md says how to run it."""

import json
import shutil
import subprocess
import sys
import tomllib
from contextlib import chdir, suppress
from pathlib import Path

import click
import mido
import numpy as np
import torch
from surprise_live.training.weights import to_model_file

from surprise_live import Engine
from surprise_live.cli import listen
from surprise_live.demo import demo_events
from surprise_live.events import Control, Forget, NoteOff, NoteOn, Unplug
from surprise_live.live.recorder import Recorder
from surprise_live.live.settings import Settings, resolve
from surprise_live.training import loop
from surprise_live.training.network import Network

SCALE = [60, 62, 64, 65, 67, 69, 71, 72]
FEATURES = "contour", "scale_degree", "duration", "beat_position"
QUICK = ["--threads=1", "--learning-rate=0.02"]
OPTIONS = {
    "lstm": [*QUICK, "--from=lstm.safetensors"],
    "transformer": [*QUICK, "--from=transformer.safetensors"],
    "thesis": [*QUICK, "--width=4", "--layers=1", *(f"--feature={name}" for name in FEATURES)],
    "idyom": ["--viewpoint=cpintfref+ioi-ratio", "--viewpoint=cpint"],
}
ROW = "time", "pitch", "voice", "surprisal", "entropy", "timing_surprisal", "model_hash"
COMMAND = [sys.executable, "-m", "surprise_live"]


def write_tune(path, seed):
    """A random walk on a major scale, in crotchets and quavers."""
    rng, track = np.random.default_rng(seed), mido.MidiTrack()
    for degree in np.abs(np.cumsum(rng.choice([-1, 1, 1, 2], 24)) % 14 - 7):
        note = SCALE[degree]
        track.append(mido.Message("note_on", note=note, velocity=80, time=40))
        track.append(mido.Message("note_off", note=note, time=int(rng.choice([200, 440]))))
    mido.MidiFile(tracks=[track]).save(path)


def output(*arguments):
    return subprocess.check_output([*COMMAND, *arguments], text=True)


def analyze(*arguments):
    return list(map(json.loads, output("analyze", "--format", "jsonl", *arguments).splitlines()))


def rows(*arguments):
    return [{name: row.get(name) for name in ROW} for row in analyze(*arguments)]


def train(preset, out, *options):
    arguments = ["train", "tunes", "--preset", preset, "--out", out, *OPTIONS[preset], *options]
    listen(arguments, standalone_mode=False)


def stop_half_way_and_resume(preset):
    """Ctrl-C, at a chosen step. Returns the rows of the model that the resumed run makes."""
    step = loop.Trainer._step

    def interrupted(trainer, losses):
        if trainer.standing.steps == 10:
            raise KeyboardInterrupt
        step(trainer, losses)

    loop.Trainer._step = interrupted
    with suppress(click.Abort):
        train(preset, "resumed")
    loop.Trainer._step = step
    shutil.copy("resumed.checkpoint", f"{preset}.stopped")
    train(preset, "resumed", "--resume")
    resumed = rows("tune.mid", "--all-notes", "--model", "resumed")
    Path("resumed").unlink()
    return resumed


def record():
    """Two players on their own ports, with a pedal, a reset button and a pulled plug."""
    events = [Control(1.0, 64, 127), Control(2.1, 64, 0), Control(2.2, 1, 90, 2, "EWI")]
    events += [Control(3.05, 67, 127), Control(3.1, 67, 0), Forget(4.55, "flute")]
    for step, pitch in enumerate([*SCALE, 71, 67, 61, 60]):
        time = step / 2
        events += [NoteOn(time, pitch, 70 + step), NoteOff(time + 0.4, pitch)]
        events += [NoteOn(time + 0.13, 140 - pitch, 90, 2, "EWI")]
        events += [NoteOff(time + 0.35, 140 - pitch, 2, "EWI")]
        if step % 2:
            events += [NoteOn(time + 0.25, pitch - 24, 60), NoteOff(time + 0.45, pitch - 24)]
    events += [NoteOn(6.0, 100, 80), Unplug(6.5, "EWI")]
    voices = [{"name": "bass", "keys": "A0-B3"}, {"name": "flute", "port": "ewi", "channels": 2}]
    options = {"voice": voices, "all_notes": True, "reset_controller": 67, "keys": "21-96"}
    recorder = Recorder(Path("take.jsonl"), resolve(options), Engine().predictor.digest)
    for event in sorted(events, key=lambda event: event.time):
        recorder.send(event)
    recorder.close()


def main():
    Path("tunes").mkdir(exist_ok=True)
    for seed in range(5):
        write_tune(f"tunes/{seed}.mid", seed)
    write_tune("tune.mid", 9)
    torch.manual_seed(0)  # `train` has no option for an embedding this small.
    to_model_file(Network(4, 2, embedding=4), {}).save(Path("lstm.safetensors"))
    to_model_file(Network(32, 1, 4, kind="transformer"), {}).save(Path("transformer.safetensors"))
    values = {}
    for preset in OPTIONS:
        train(preset, file := f"{preset}.safetensors", "--overwrite")
        values[preset] = rows("tune.mid", "--all-notes", "--model", file)
    for name in ("lstm", "idyom", "temperley"):
        values[f"bundled {name}"] = rows("tune.mid", "--all-notes", "--model", name)
    for preset in ("lstm", "thesis"):
        values[f"resumed {preset}"] = stop_half_way_and_resume(preset)

    record()
    values["recording"] = rows("take.jsonl")

    Path("familiarity.safetensors").unlink(missing_ok=True)
    Path("learn.toml").write_text('[plugin.familiarity]\nsave = "familiarity.safetensors"\n')
    analyze("tunes", "--listen", "familiarity", "--config", "learn.toml", "--jobs", "1")
    Path("learn.toml").unlink()
    played = analyze("tune.mid", "--config", "familiarity.toml")
    names = "familiarity", "novelty", "category"
    values["familiarity"] = [{name: row["signals"][name] for name in names} for row in played]

    assert tomllib.loads(Path("show.toml").read_text()).keys() == set(Settings.__struct_fields__)
    played = analyze("take.jsonl", "--config", "show.toml")
    values["settings"] = [
        {name: row.get(name) for name in ROW} | {"lift": row["signals"].get("lift")}
        for row in played
    ]

    engine = Engine(all_notes=True)
    notes = [engine.note_on(e.pitch, e.time) for e in demo_events() if isinstance(e, NoteOn)]
    values["demo"] = [{"time": n.time, "pitch": n.pitch, "surprisal": n.surprisal} for n in notes]

    Path("values").mkdir(exist_ok=True)
    for name, table in values.items():
        lines = "".join(f"{json.dumps(row)}\n" for row in table)
        Path("values", f"{name.replace(' ', '-')}.jsonl").write_text(lines)


if __name__ == "__main__":
    with chdir(Path(__file__).with_name("files")):
        main()
