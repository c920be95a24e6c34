"""What does the model expect after seven notes of a scale, and what would follow each guess?"""

from surprise_live import Engine
from surprise_live.events import pitch_name

engine = Engine(all_notes=True)  # One line, so there is no accompaniment to tell it from.
for beat, pitch in enumerate([60, 62, 64, 65, 67, 69, 71]):
    engine.note_on(pitch, time=beat * 0.5)

print(f"uncertainty: {engine.expectation.entropy:.2f} bits")
for pitch, probability in engine.expectation.top(5):
    what_if = engine.fork()  # The original does not hear what its fork is played.
    what_if.note_on(pitch, time=3.5)
    [(following, _)] = what_if.expectation.top(1)
    print(f"{pitch_name(pitch):<4}{probability:4.0%}, and then probably {pitch_name(following)}")
