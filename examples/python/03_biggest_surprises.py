"""The five most surprising notes of a MIDI file or a recording.

python 03_biggest_surprises.py tune.mid
"""

import heapq
import sys
from pathlib import Path

from surprise_live import Engine, Note
from surprise_live.ensemble import Ensemble
from surprise_live.events import pitch_name
from surprise_live.scoring import Scoring
from surprise_live.take import open_path

ensemble = Ensemble(Scoring(), Engine().predictor)  # An Engine that takes pedals and channels too.
melody = []
for event in open_path(Path(sys.argv[1])).events():
    for message in ensemble.handle(event):
        if isinstance(message, Note):
            if message.replaces:  # A better melody note from the same chord.
                melody.pop()
            melody.append(message)

for note in heapq.nlargest(5, melody, key=lambda note: note.surprisal):
    print(f"{note.time:7.2f} s  {pitch_name(note.pitch):<4}{note.surprisal:5.2f} bits")
