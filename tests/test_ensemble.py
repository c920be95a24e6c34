import random

import numpy as np
import pytest

from surprise_live import Engine
from surprise_live.ensemble import Ensemble
from surprise_live.events import Control, Forget, NoteOff, NoteOn, Unplug
from surprise_live.live.settings import resolve
from surprise_live.messages import Chord, Expectation, Key, Note, Pedal, Reset, to_json
from surprise_live.model.lstm import LstmPredictor
from tests.support import SCALE

PREDICTOR = LstmPredictor()


def ensemble(**options):
    return Ensemble(resolve(options), PREDICTOR)


def hear(ensemble, events, kind=object):
    return [m for event in events for m in ensemble.handle(event) if isinstance(m, kind)]


def tune(pitches, start=0.0, channel=1, port=""):
    for index, pitch in enumerate(pitches):
        yield NoteOn(start + index * 0.4, pitch, 80, channel, port)
        yield NoteOff(start + index * 0.4 + 0.3, pitch, channel, port)


def together(*parts):
    return sorted((event for part in parts for event in part), key=lambda event: event.time)


def values(notes):
    return [(note.pitch, note.surprisal) for note in notes]


def test_a_key_gives_its_note_then_the_expectation_then_itself():
    assert list(map(type, hear(ensemble(), tune([60])))) == [Note, Expectation, Key, Chord, Key]


@pytest.mark.parametrize(
    ("rule", "part"),
    [
        ({"channels": 2}, {"channel": 2}),
        ({"port": "NORD"}, {"port": "My Nord 2"}),
        ({"keys": "C2-B3"}, {}),
    ],
)
def test_two_players_each_score_as_if_alone(rule, part):
    low = [pitch - 20 for pitch in reversed(SCALE)]
    events = together(tune(SCALE), tune(low, **part))
    notes = hear(ensemble(voice={"name": "bass", **rule}), events, Note)
    for voice, pitches in [(None, SCALE), ("bass", low)]:
        alone = hear(ensemble(), tune(pitches), Note)
        assert values(note for note in notes if note.voice == voice) == values(alone)


def test_filters_say_what_they_ignored():
    filtered = ensemble(channels=1, keys="60-67")
    notes = hear(filtered, together(tune(SCALE), tune([61], start=0.2, channel=3)), Note)
    assert [note.pitch for note in notes] == SCALE[:5]
    assert filtered.ignored == {"key filter": 3, "channel filter": 1}


@pytest.mark.parametrize("echo", [{"port": "synth"}, {"channel": 2}, {}])
def test_an_echo_of_every_note_changes_nothing(echo):
    events = together(tune(SCALE), tune(SCALE, start=0.012, **echo))
    assert values(hear(ensemble(), events, Note)) == values(hear(ensemble(), tune(SCALE), Note))


def test_a_pitch_struck_again_under_the_pedal_or_while_held_is_a_new_note():
    events = [Control(0, 64, 127), *tune([60]), NoteOn(0.4, 60, 80), NoteOn(0.8, 60, 80)]
    assert [note.index for note in hear(ensemble(), events, Note)] == [0, 1, 2]


def test_velocity_zero_is_a_release():
    events = [NoteOn(0, 60, 80), NoteOn(1, 64, 90), NoteOn(2, 60, 0)]
    keys = [(key.pitch, key.velocity) for key in hear(ensemble(), events, Key)]
    assert keys == [(60, 80), (64, 90), (60, 0)]


def test_mpe_channels_are_one_melody():
    events = [
        event
        for index, pitch in enumerate(SCALE)
        for event in tune([pitch], start=index * 0.4, channel=2 + index)
    ]
    assert values(hear(ensemble(), events, Note)) == values(hear(ensemble(), tune(SCALE), Note))


def test_a_continuous_pedal_is_down_from_the_middle():
    sweep = [Control(time, 64, value) for time, value in enumerate([10, 63, 64, 127, 70, 63, 0])]
    assert hear(ensemble(), sweep) == [Pedal(2, True), Pedal(5, False)]


def test_a_split_keyboard_has_one_pedal():
    split = ensemble(voice={"name": "left", "keys": "0-59"})
    assert {pedal.voice for pedal in hear(split, [Control(0, 64, 127)])} == {"left", None}


@pytest.mark.parametrize(
    ("ending", "lifts_pedal"),
    [(Control(1, 123, 0), False), (Control(1, 120, 0), True), (Unplug(1), True)],
)
def test_held_keys_are_released_by_all_notes_off_and_by_an_unplug(ending, lifts_pedal):
    playing = ensemble()
    hear(playing, [Control(0, 64, 127), NoteOn(0, 60, 80), NoteOn(0.5, 64, 80, 1, "other")])
    messages = hear(playing, [ending])
    assert [message for message in messages if isinstance(message, Key)] == [Key(1, 60, 0)]
    assert (Pedal(1, False) in messages) == lifts_pedal


def test_a_controller_resets_once_for_each_press():
    presses = [Control(time, 67, value) for time, value in enumerate([30, 70, 90, 0, 127, 127])]
    resets = hear(ensemble(reset_controller=67), presses, Reset)
    assert [reset.time for reset in resets] == [1, 4, 5]


def test_one_voice_can_be_reset_alone():
    duo = ensemble(voice={"name": "bass", "channels": 2})
    assert hear(duo, [Forget(1, "bass")], Reset) == [Reset(1, "request", "bass")]


def random_playing(seed):
    rng, time = random.Random(seed), 0.0
    for _ in range(600):
        time += rng.choices([0, 0.01, 0.2, 0.7, 11], [3, 3, 8, 3, 0.4])[0]
        pitch, channel = rng.randint(58, 66), rng.randint(1, 2)
        yield rng.choices(
            [
                NoteOn(time, pitch, rng.randint(1, 127), channel),
                NoteOff(time, pitch, channel),
                Control(time, rng.choice([64, 120, 123]), rng.randrange(128), channel),
                Forget(time),
            ],
            [10, 14, 3, 0.2],
        )[0]


@pytest.mark.parametrize("seed", range(5))
def test_any_playing_is_scored_against_an_expectation_that_was_sent(seed):
    playing = ensemble()
    latest = before_chord = playing.voices[None].expectation
    for message in hear(playing, random_playing(seed)):
        if isinstance(message, Expectation):
            latest = message
        elif isinstance(message, Note):
            before_chord = before_chord if message.replaces else latest
            assert message.probability == before_chord.probabilities[message.pitch]


@pytest.mark.parametrize("seed", range(5))
def test_waiting_and_preparing_between_events_change_no_note(seed):
    live, notes, last = ensemble(), [], 0
    for event in random_playing(seed):
        for time in np.linspace(last, event.time, 4):
            notes += [message for message in live.wait(float(time)) if isinstance(message, Note)]
        notes += hear(live, [event], Note)
        live.prepare()
        last = event.time
    assert to_json(notes) == to_json(hear(ensemble(), random_playing(seed), Note))


def test_a_repeated_note_written_before_the_last_ones_release_is_still_held():
    events = [NoteOn(0, 60, 80), NoteOn(1, 60, 80), NoteOff(1, 60), NoteOff(2, 60)]
    assert [key.time for key in hear(ensemble(), events, Key) if not key.velocity] == [2]


def busy_hands(seed):
    """Loose and rolled chords, quick runs, pedals and resets."""
    rng, time, events = random.Random(seed), 0.0, []
    for _ in range(300):
        time += rng.choice([0, 0.004, 0.02, 0.045, 0.055, 0.2, 0.4])
        pitch = rng.randint(40, 84)
        events += [NoteOn(time, pitch, rng.randint(30, 110))]
        events += [NoteOff(time + rng.choice([0, 0.03, 0.3, 1]), pitch)]
        events += rng.choices([[], [Control(time, 64, rng.choice([0, 127]))]], [9, 1])[0]
    return together(events, [Forget(time / 2)])


@pytest.mark.parametrize("seed", range(3))
def test_a_show_s_timer_sends_the_same_messages_as_a_replay_only_sooner(seed):
    live, replay, timed = ensemble(), ensemble(), []
    for event in busy_hands(seed):
        while (due := live.due) < event.time:
            timed += [(due, message) for message in live.wait(due)]
        timed += [(event.time, message) for message in live.handle(event)]
    assert to_json([message for _, message in timed]) == to_json(hear(replay, busy_hands(seed)))
    assert max(sent - m.time for sent, m in timed if isinstance(m, Note)) <= 0.0601
    starts = [m.time for _, m in timed if isinstance(m, Key) and m.velocity and not m.joins]
    assert [m.time for _, m in timed if isinstance(m, Chord)] == starts


@pytest.mark.parametrize("seed", range(3))
def test_waiting_out_a_doubt_ends_in_the_notes_that_an_engine_gives_at_once(seed):
    events = [event for event in busy_hands(seed) if isinstance(event, NoteOn | NoteOff)]
    messages, engine, direct = hear(ensemble(), events), Engine(), {}
    for key in (message for message in messages if isinstance(message, Key)):
        if note := engine.note_on(key.pitch, key.time, key.velocity):
            direct[note.index] = note
    sent = []
    for note in (message for message in messages if isinstance(message, Note)):
        sent[len(sent) - note.replaces :] = [note]
    assert values(sent) == values(direct.values())
