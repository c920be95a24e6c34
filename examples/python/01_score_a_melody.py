"""How surprising is each note of "Twinkle, Twinkle", with a wrong last note? Needs no hardware."""

from surprise_live import Engine
from surprise_live.events import pitch_name

MELODY = [60, 60, 67, 67, 69, 69, 67, 65, 65, 64, 64, 62, 62, 66]

engine = Engine()
for beat, pitch in enumerate(MELODY):
    note = engine.note_on(pitch, time=beat * 0.5)
    engine.note_off(pitch, time=beat * 0.5 + 0.45)
    print(f"{pitch_name(pitch):<4}{note.surprisal:5.2f} bits  {'#' * round(note.surprisal)}")
