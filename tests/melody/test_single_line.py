"""Whatever way a single line is played, every note of it is melody."""

from random import Random

import pytest

from surprise_live.events import NoteOn
from surprise_live.scoring.melody import rules
from surprise_live.scoring.melody.line import melody_of
from surprise_live.sources.library import find_files
from surprise_live.take import open_take
from tests.melody.playing import LEFT_HANDS, NEVER, Listener, events, melody, two_hands, whole

# Each gives the gap to the next note, and how many gaps this one lasts.
TOUCHES = {
    "detached": lambda random: (random.uniform(0.051, 2), random.uniform(0.05, 0.99)),
    "joined": lambda random: (random.uniform(0.051, 1), 1),
    "legato": lambda random: (gap := random.uniform(0.051, 1), 1 + random.uniform(0, 0.09) / gap),
    "slow legato": lambda random: (random.uniform(0.5, 1), random.uniform(1, 1.45)),
    "never released": lambda random: (random.uniform(0.051, 1), NEVER),
    "grace notes": lambda random: (
        random.choice([0.01, 0.015, 0.02, 0.3]),
        random.uniform(0.1, 0.99),
    ),
}


def random_line(random, touch, start=0.0):
    notes, onset, pitch = [], start, random.randint(30, 90)
    for _ in range(60):
        gap, length = TOUCHES[touch](random)
        notes.append((pitch, onset, onset + gap * length, random.randint(1, 127)))
        near = min(max(pitch + random.randint(-4, 4), 0), 127)
        onset, pitch = onset + gap, random.choice([pitch, near, near, random.randrange(128)])
    return notes


def run(pitches, gap, length, start=0.0):
    return [
        (pitch, start + index * gap, start + (index + length) * gap, 80)
        for index, pitch in enumerate(pitches)
    ]


@pytest.mark.parametrize("touch", TOUCHES)
def test_any_line_stays_whole(touch):
    for seed in range(60):
        notes = random_line(Random(seed), touch)
        assert melody(notes, pedal=seed % 2, releases_first=seed % 3) == whole(notes), seed


@pytest.mark.parametrize("touch", TOUCHES)
def test_a_line_is_certain_and_so_never_waits(touch):
    listener = Listener()
    for event in events(random_line(Random(0), touch)):
        listener.hear(event)
        assert (listener.tracker.confidence, listener.tracker.is_in_doubt) == (1, False)


def test_a_line_within_one_hand_stays_whole_however_long_its_keys_are_held():
    notes = run(Random(0).choices(range(60, 72), k=60), gap=0.2, length=4)
    assert melody(notes) == whole(notes)


def test_a_glissando_stays_whole_though_its_keys_overlap():
    notes = [(60, 0.0, 0.4, 80), *run(range(62, 90, 2), gap=0.02, length=1.4, start=0.5)]
    assert melody(notes) == whole(notes)


def test_a_sweep_that_begins_like_a_chord_loses_only_one_note():
    notes = run([84, 79, 76, 72, 67, 64, 60, 55], gap=1 / 64, length=1)
    assert melody(notes, releases_first=False) == whole([notes[0], *notes[2:]])


def test_a_grace_note_that_overlaps_leaves_the_rest_of_the_line_whole():
    rest = run([40, 84, 38, 36, 90, 41], gap=0.3, length=0.9, start=0.4)
    notes = [(67, 0.0, 0.03, 50), (72, 0.02, 0.35, 100), *rest]
    assert melody(notes) == whole(notes[1:])


@pytest.mark.parametrize("touch", TOUCHES)
def test_a_line_after_two_hands_is_soon_whole(touch):
    for seed in range(30):
        random = Random(seed)
        tune, left = two_hands(random.choice(list(LEFT_HANDS)), random, spread=0.02)
        line = random_line(random, touch, start=16.1)
        heard = melody(tune + left + line, pedal=seed % 2)
        lost = [index for index, note in enumerate(whole(line)) if note not in heard]
        assert max(lost, default=0) < rules.MOST_LONE_KEYS, seed
        if touch in ("detached", "joined", "never released", "grace notes"):
            assert len(lost) <= rules.MOST_DROPPED * (2 if seed % 2 else 1), seed


def test_after_a_rest_a_low_key_is_in_doubt_because_it_may_be_the_left_hand():
    tune, left = two_hands("a block chord", Random(0))
    listener = Listener()
    for event in events([*tune, *left, (43, 19, 20, 80)]):
        listener.hear(event)
    assert listener.tracker.is_in_doubt


def test_after_a_rest_a_line_in_the_bass_is_whole_at_once():
    tune, left = two_hands("Alberti bass", Random(0))
    line = run([48, 55, 52, 55] * 2, gap=0.25, length=0.9, start=16 + rules.REST_SECONDS)
    assert melody(tune + left + line) == whole(tune + line)


@pytest.mark.parametrize(
    ("pattern", "every"),
    [("test/folk.zip", 1), ("test/chorales.zip", 1), ("human/*/stimuli", 1), ("train/*.zip", 100)],
)
def test_monophonic_files_come_through_whole(data, pattern, every):
    sources = find_files(sorted(data.glob(pattern)))[::every]
    assert sources
    for source in sources:
        events = list(open_take(source).events())
        assert melody_of(events) == [e for e in events if isinstance(e, NoteOn)], source.name
