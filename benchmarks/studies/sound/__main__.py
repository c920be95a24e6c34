"""Sets the `sound` listener beside its papers. With --train, first rebuilds its weights."""

import argparse

import numpy as np
import pandas as pd

from benchmarks.paths import DATA, results
from benchmarks.studies.report import section, table
from benchmarks.studies.sound import material, measures
from benchmarks.studies.sound.material import Clip
from benchmarks.studies.thesis.material import read, stimulus
from surprise_live.events import SOUND_RATE, NoteOff, NoteOn
from surprise_live.plugins import SOUND_FRAME_RATE
from surprise_live.sources.library import MusicFile
from surprise_plugins.listeners.consonance.spectrum import frequency
from surprise_plugins.listeners.sound.surprisal import WEIGHTS

_CHORD_SECONDS, _SETTLING_SECONDS = 0.6, 0.2
_CHORALES = {"short": "BWV 379", "long": "BWV 159"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", action="store_true", help="rebuild the bundled weights")
    sections = ["# Sound"]
    if parser.parse_args().train:
        from benchmarks.studies.sound.fitting import train

        model, rows = train()
        model.save(WEIGHTS)
        sections.append(section("Estimates of surprisal, on the validation sound", table(rows)))
    sections += [
        section("Spearman correlation with ratings of consonance", table(consonance())),
        section("Spearman correlation with Manzara's listeners", table(manzara())),
        section("Held-out recordings", table(recordings())),
    ]
    report, out = "\n\n".join(sections), results("sound")
    (out / "report.md").write_text(report + "\n")
    print(f"{report}\n\nWritten to {out}")


def consonance() -> list[dict]:
    rows = []
    for name in ("dyads_13", "chords_617"):
        ratings = pd.read_csv(DATA / "human" / "consonance" / f"{name}.csv")
        chords = [list(map(int, text.split())) for text in ratings.midi_pitches]
        timbres = {
            "six partials": map(_synthesise, chords),
            "Fluid's piano": material.render(name, list(map(_struck, chords)), "Fluid"),
        }
        for timbre, sounds in timbres.items():
            values = pd.DataFrame(map(_consonance_of, sounds))
            rhos = values.corrwith(ratings.rating, method="spearman")
            rows.append({"Sound": f"{name}, {timbre}", **rhos})
    return rows


def manzara() -> list[dict]:
    clips = [Clip(material.keys_of(MusicFile(stimulus("manzara", name)))) for name in _CHORALES]
    human, rng = (
        read("human/manzara/ratings").groupby("stimulus").human_bits,
        np.random.default_rng(0),
    )
    rows = []
    for font in material.FONTS:
        row: dict = {"Piano": font}
        sounds = material.render(f"manzara-{font}", clips, font)
        for (name, title), clip, sound in zip(_CHORALES.items(), clips, sounds, strict=True):
            curves = np.hstack([measures.bundled(sound), measures.flux(sound)])
            values = measures.at_notes(curves, [time for _, time in clip.notes])
            bits = human.get_group(name).to_numpy()
            row[title], row[f"{title}, flux"], _ = measures.agreement(values, bits)
            resampled = rng.integers(len(bits), size=(500, len(bits)))
            rhos = [measures.agreement(values[notes, :1], bits[notes]) for notes in resampled]
            row[f"{title}, 95%"] = "{:.2f} to {:.2f}".format(*np.percentile(rhos, [2.5, 97.5]))
        rows.append(row)
    return rows


def recordings() -> list[dict]:
    sounds = material.held_out_recordings()
    repeats = measures.repeats(measures.bundled, sounds)[:, 0]
    ours, (flux, onsets) = (
        measures.splices(measures.bundled, sounds)[:, 0],
        measures.splices(measures.flux, sounds).T,
    )
    plain = list(map(measures.bundled, sounds))
    moved = [
        np.abs(measures.bundled(gain * sound) - curve).max()
        for sound, curve in zip(sounds, plain, strict=True)
        for gain in (0.03, 10)
    ]
    figures = {
        "Recordings": len(sounds),
        "Heard again, over the first hearing": repeats.mean(),
        "Lower when heard again": int((repeats < 1).sum()),
        "Played on, over the first hearing": np.mean(list(map(measures.second_passage, plain))),
        "Splices": len(ours),
        "Splice: surprisal": ours.mean(),
        "Splice: flux": flux.mean(),
        "Splice: onset strength": onsets.mean(),
        "Splices at which surprisal is above flux": int((ours > flux).sum()),
        "Greatest change in bits, at -30 or +20 dB": max(moved),
        "Median bits": np.median(np.concatenate(plain)),
    }
    return [{"Measure": name, "Value": value} for name, value in figures.items()]


def _synthesise(chord: list[int]) -> np.ndarray:
    """As in the paper: six harmonics a note, the nth at amplitude 1/n. Phases are at random."""
    harmonics, rng = np.arange(1, 7), np.random.default_rng(chord)
    hertz = np.outer(frequency(np.array(chord, float)), harmonics).ravel()
    cycles = np.outer(np.arange(int(_CHORD_SECONDS * SOUND_RATE)) / SOUND_RATE, hertz)
    phases = (2 * np.pi * (cycles + rng.random(len(hertz)))).astype(np.float32)
    return np.sin(phases) @ np.tile(0.05 / harmonics, len(chord))


def _struck(chord: list[int]) -> Clip:
    return Clip([*(NoteOn(0, p, 80) for p in chord), *(NoteOff(_CHORD_SECONDS, p) for p in chord)])


def _consonance_of(sound: np.ndarray) -> dict[str, float]:
    """Means over the frames whose window is full of the chord."""
    names = "pleasantness", "roughness", "dissonance", "fusion"
    values = measures.channels(sound[: int(_CHORD_SECONDS * SOUND_RATE)], *names)
    means = dict(
        zip(names, values[int(_SETTLING_SECONDS * SOUND_FRAME_RATE) :].mean(0), strict=True)
    )
    return means | {"The paper's formula": 0.6 * (1 - means["dissonance"]) + 0.4 * means["fusion"]}


if __name__ == "__main__":
    main()
