"""What a reset after a silence costs within a song, and what it saves between songs.

python -m benchmarks.studies.rests. It uses pieces held out from training, and no test music.
"""

from collections.abc import Sequence

import numpy as np

from benchmarks.paths import DATA
from benchmarks.studies import report
from benchmarks.studies.thesis.long_set import as_notes, back_to_back
from benchmarks.studies.thesis.material import Floats
from surprise_live import score
from surprise_live.sources.library import find_files
from surprise_live.training.corpus import provenance, read_melody, read_usable, split

SILENCES = 10, 20, 30, 60, 0
PAUSE_SECONDS = 20


def held_out_vocal_lines() -> list[Floats]:
    files = find_files([DATA / "train"])
    _, held_out = split(read_usable(files, read_melody), None)
    pieces = {melody.piece for melody in held_out if melody.collection == "pop-pop909"}
    songs = (file for file in files if provenance(file)[1] in pieces)
    return [as_notes(score(song, all_notes=True, harmony="off")) for song in songs]


def bits(takes: Sequence[Floats], silence: float) -> dict[str, float]:
    return {
        model: np.concatenate(
            [score(take, rows=rows, all_notes=True, silence=silence)["surprisal"] for take in takes]
        ).mean()
        for model, rows in (("lstm", "notes"), ("harmony", "keys"))
    }


def main() -> None:
    songs = held_out_vocal_lines()
    longest = np.array([(song[1:, 1] - song[:-1, 1] - song[:-1, 2]).max() for song in songs])
    within = (
        {"Reset after": silence or "Never", "Songs cut": (longest >= (silence or np.inf)).sum()}
        | bits(songs, silence)
        for silence in SILENCES
    )
    print(f"{len(songs)} vocal lines, each alone. The longest rest is {longest.max():.0f} s.")
    print(report.table(within))
    print(f"\nOne after another, {PAUSE_SECONDS} s apart, with no reset:")
    print(report.table([bits([back_to_back(songs, PAUSE_SECONDS)], 0)]))


if __name__ == "__main__":
    main()
