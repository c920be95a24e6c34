import pickle
from itertools import permutations
from random import Random

import pytest

from surprise_live.events import NoteOn
from surprise_live.model.store import ModelFile
from surprise_live.scoring.chords import CHORD_SECONDS
from surprise_live.scoring.melody.network import FITTED
from surprise_live.scoring.melody.tracker import Tracker, Verdict
from tests.melody.playing import LEFT_HANDS, NEVER, Listener, events, melody, two_hands, whole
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
    listener = Listener()
    verdicts = [(event.time, listener.hear(event)) for event in events(late + left)]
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
        listener, chosen = Listener(), None
        for event in mash(Random(seed), 300):
            verdict = listener.hear(event)
            if isinstance(event, NoteOn) and not listener.joins:
                chosen = None
            if verdict is Verdict.REPLACEMENT:
                replacements += 1
                assert chosen not in (None, event.pitch)
            if verdict in (Verdict.MELODY, Verdict.REPLACEMENT):
                chosen = event.pitch
            assert 0 <= listener.tracker.confidence <= 1
    assert replacements > 30


@pytest.mark.parametrize("duplicate", [Tracker.fork, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_copy_carries_on_alike_and_apart(duplicate):
    listener, alone, twin = Listener(), Listener(), Listener()
    for event in mash(Random(0), 300):
        verdict = alone.hear(event)
        twin.tracker = duplicate(listener.tracker)
        assert twin.hear(event) is verdict
        assert twin.tracker.confidence == alone.tracker.confidence
        twin.tracker.key_down(100, event.time, 127, joins=False)
        assert listener.hear(event) is verdict


def test_memory_does_not_grow():
    listener, sizes = Listener(), set()
    for event in mash(Random(0), 2000):
        if listener.hear(event):
            sizes.add(len(pickle.dumps(listener.tracker)))
    assert len(sizes) == 1


def test_analyze_prints_the_tune_alone(tmp_path):
    tune, left = two_hands("Alberti bass", Random(0), spread=0.03)
    rows = analyze(write_midi(tmp_path / "joy.mid", [note[:3] for note in tune + left]))
    assert [row["pitch"] for row in rows] == [note[0] for note in tune]


def test_the_weights_say_what_made_them():
    details = ModelFile.load(FITTED).details
    assert f"--seed {details['seed']}" in details["command"]
    assert all("/train/" in name for name in details["data"])
