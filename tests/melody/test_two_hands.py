import math
import pickle
from itertools import permutations
from random import Random

import pytest

from surprise_live.events import NoteOff, NoteOn
from surprise_live.scoring.melody.tracker import CHORD_SECONDS, Tracker, Verdict
from tests.melody.playing import LEFT_HANDS, NEVER, events, melody, two_hands, whole
from tests.support import analyze, write_midi


def mash(random, count):
    """Both forearms: any keys, any timing, some never released."""
    notes, onset = [], 0.0
    for _ in range(count):
        onset += random.choice(
            [0, 0, 0.005, 0.02, CHORD_SECONDS, 0.04, 0.2, 0.5, 3 * random.random()]
        )
        length = random.choice([0, 0.01, 0.1, 0.5, 2, NEVER])
        notes.append((random.randrange(128), onset, onset + length, random.randint(1, 127)))
    return events(notes)


def hear(tracker, event):
    if isinstance(event, NoteOn):
        return tracker.key_down(event.pitch, event.time, event.velocity)
    return tracker.key_up(event.pitch, event.time) if isinstance(event, NoteOff) else None


@pytest.mark.parametrize("spread", [0, 0.012, CHORD_SECONDS])
@pytest.mark.parametrize("chord", [(48, 64, 67, 72), (55, 59, 65, 67), (36, 43), (71, 72)])
def test_a_block_chord_from_silence_goes_to_its_top_note(chord, spread):
    random = Random(0)
    tune, left = two_hands("repeated chords", random)
    for order in permutations(chord):
        onsets = [20 + spread * index / (len(chord) - 1) for index in range(len(chord))]
        notes = [(p, on, 21, random.randint(1, 127)) for p, on in zip(order, onsets, strict=True)]
        assert melody(notes) == whole([max(notes)])
        assert melody(tune + left + notes)[len(tune) :] == whole([max(notes)])


@pytest.mark.parametrize("left_hand", LEFT_HANDS)
def test_a_tune_is_told_from_its_accompaniment_without_velocity(left_hand):
    for seed in range(20):
        random = Random(seed)
        spread, length = random.choice([0, 0.015, 0.034]), random.choice([0.6, 0.95, 1])
        tune, left = two_hands(left_hand, random, spread=spread, length=length)
        assert melody(tune + left, pedal=seed % 2) == whole(tune), seed


@pytest.mark.parametrize("left_hand", ["a block chord", "repeated chords", "Alberti bass"])
def test_two_hands_that_never_release_a_key(left_hand):
    tune, left = two_hands(left_hand, Random(0), spread=0.02, length=NEVER)
    assert melody(tune + left) == whole(tune)


def test_a_left_hand_that_lands_first_does_not_flash_as_melody():
    tune, left = two_hands("repeated chords", Random(0))
    late = [(pitch, onset + 0.02, release, velocity) for pitch, onset, release, velocity in tune]
    tracker = Tracker()
    verdicts = [(event.time, hear(tracker, event)) for event in events(late + left)]
    assert Verdict.REPLACEMENT not in [verdict for time, verdict in verdicts if time > 1]


def test_a_long_note_is_not_interrupted_by_the_bass_running_on():
    tune, left = two_hands("fast Alberti bass", Random(0))
    pitch, onset, _, velocity = tune[-1]
    tune[-1] = pitch, onset, 17.5, velocity
    more = [(pitch, on + 2, off + 2, velocity) for pitch, on, off, velocity in left[-16:-4]]
    assert melody(tune + left + more) == whole(tune)


def test_a_replacement_is_always_within_the_chord_of_the_last_melody_note():
    replacements = 0
    for seed in range(30):
        tracker, last, held = Tracker(), NoteOn(-math.inf, 0, 1), False
        for event in mash(Random(seed), 300):
            verdict = hear(tracker, event)
            if verdict is Verdict.REPLACEMENT:
                replacements += 1
                assert held
                assert event.time - last.time < CHORD_SECONDS + 1e-6
                assert event.pitch != last.pitch
            if verdict in (Verdict.MELODY, Verdict.REPLACEMENT):
                last, held = event, True
            elif isinstance(event, NoteOff) and event.pitch == last.pitch:
                held = False
    assert replacements > 30


def test_a_fork_carries_on_alike_and_apart():
    played, tracker, alone = mash(Random(0), 300), Tracker(), Tracker()
    expected = [hear(alone, event) for event in played]
    for event, verdict in zip(played, expected, strict=True):
        twin = tracker.fork()
        assert hear(twin, event) is verdict
        twin.key_down(100, event.time, 127)
        assert hear(tracker, event) is verdict


def test_memory_does_not_grow():
    def size(tracker):
        return len(pickle.dumps([value for value in vars(tracker).values() if not callable(value)]))

    tracker = Tracker()
    for event in mash(Random(0), 5000):
        hear(tracker, event)
    assert size(tracker) == size(Tracker())


def test_analyze_prints_the_tune_alone(tmp_path):
    tune, left = two_hands("Alberti bass", Random(0), spread=0.03)
    rows = analyze(write_midi(tmp_path / "joy.mid", [note[:3] for note in tune + left]))
    assert [row["pitch"] for row in rows] == [note[0] for note in tune]
