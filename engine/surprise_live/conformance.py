"""The promises that every plugin makes, as checks to call from its own tests.

Each raises AssertionError, naming the promise that was broken.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from surprise_live.ensemble import Ensemble
from surprise_live.events import PITCHES, SUSTAIN, Control, Event, Forget, NoteOff, NoteOn
from surprise_live.messages import (
    PROTOCOL_VERSION,
    Expectation,
    Hello,
    Key,
    Message,
    Note,
    Pedal,
    Reset,
    Signals,
    Status,
    to_json,
)
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.plugins import Listener, Output, Predictor
from surprise_live.plugins.harmony import HarmonyModel
from surprise_live.scoring import Scoring

# A phrase, a repeated note, and both ends of the keyboard.
_PITCHES = (60, 62, 64, 60, 60, 67, 65, 64, 0, 127, 62, 60)
_GAP = 0.4


def check_predictor(predictor: Predictor) -> None:
    predictor.reset()
    first = _distributions(predictor)
    for probabilities in first:
        require(probabilities.shape == (PITCHES,), "give 128 probabilities")
        require(bool((probabilities > 0).all()), "give every pitch a probability above zero")
        require(math.isclose(probabilities.sum(), 1, abs_tol=1e-5), "sum to one")

    predictor.reset()
    require(np.array_equal(first, _distributions(predictor)), "forget everything on reset")

    predictor.reset()
    prepared = _distributions(predictor, lambda time: predictor.prepare())
    require(np.array_equal(first, prepared), "give the same values whether prepared or not")

    def play_on_a_fork(time: float) -> None:
        twin = predictor.fork()
        same = np.array_equal(twin.probabilities, predictor.probabilities)
        require(same, "fork into the same state")
        twin.observe(73, time, 80)
        twin.settle(time + _GAP)
        twin = predictor.fork_into(twin)
        same = np.array_equal(twin.probabilities, predictor.probabilities)
        require(same and twin.entropy() == predictor.entropy(), "reuse a retired fork faithfully")
        twin.reset()

    predictor.reset()
    forked = _distributions(predictor, play_on_a_fork)
    require(np.array_equal(first, forked), "be unchanged by what its forks hear")
    predictor.reset()


def check_harmony(model: HarmonyModel) -> None:
    def predictions(between: Callable[[float], object] = lambda time: None) -> list[np.ndarray]:
        model.reset()
        shared, copies = [], []
        for index, pitch in enumerate(_PITCHES):
            time, joins = index // 3 * _GAP, index % 3 > 0
            between(time)
            model.key_down(pitch, time, 80, joins)
            shared.append(model.probabilities)
            copies.append(model.probabilities.copy())
        require(np.array_equal(shared, copies), "replace its probabilities, not write into them")
        return [*copies, model.next_sets()]

    def is_unchanged_by(between: Callable[[float], object]) -> bool:
        return all(map(np.array_equal, first, predictions(between)))

    def check_distributions(time: float) -> None:
        require(model.probabilities.shape == (2, PITCHES), "give two rows of 128 probabilities")
        sets, harmonies = model.next_sets(), model.next_harmonies()
        require(sets.shape == (4096,), "give 4,096 probabilities of sets")
        require(harmonies is None or harmonies.shape == (120,), "give 120 harmonies, or none")
        for chances in (*model.probabilities, sets, sets if harmonies is None else harmonies):
            require(bool((chances > 0).all()), "give everything a probability above zero")
            require(math.isclose(chances.sum(), 1, abs_tol=1e-5), "sum to one")

    def play_on_a_fork(time: float) -> None:
        twin = model.fork()
        twin.pedal(True, time)
        twin.key_up(60, time)
        same = np.array_equal(twin.probabilities, model.probabilities)
        require(same, "fork into the same state, and predict anew only at a key going down")
        require(np.array_equal(twin.next_sets(), model.next_sets()), "do the same for its sets")
        twin.key_down(73, time, 80, False)
        twin.reset()

    first = predictions()
    require(is_unchanged_by(lambda time: None), "forget everything on reset")
    require(is_unchanged_by(check_distributions), "give the same values however often asked")
    require(is_unchanged_by(lambda time: model.prepare()), "give the same values when prepared")
    require(is_unchanged_by(play_on_a_fork), "be unchanged by what its forks hear")
    model.reset()


def check_listener(make: Callable[[], Listener]) -> None:
    """`make` returns a new listener each time."""
    often, seldom = make(), make()
    time = 0.0
    for message in _messages():
        if not isinstance(message, Note | Expectation | Key | Pedal | Reset):
            continue
        time = getattr(message, "time", time)
        often.hear(message)
        seldom.hear(message)
        values = dict(often.read(time))
        for name, value in values.items():
            require(name in often.signals, f"declare {name}")
            spec = often.signals[name]
            require(spec.low <= value <= spec.high, f"keep {name} within its range")
        if isinstance(message, Key) and message.velocity:
            require(values == dict(seldom.read(time)), "give the same values however often read")
    often.close()
    seldom.close()


def check_output(output: Output) -> None:
    """Sends it every kind of message, then closes it."""
    hello = Hello(PROTOCOL_VERSION, "0", "check", "", [])
    for message in (hello, *_messages(), Signals(30.0, {"level": 0.5}), Status()):
        before = to_json(message)
        output.send(message)
        output.flush()
        require(to_json(message) == before, "leave messages unchanged")
    output.close()


def _distributions(
    predictor: Predictor, between: Callable[[float], None] = lambda time: None
) -> list[np.ndarray]:
    shared, copies = [predictor.probabilities], [predictor.probabilities.copy()]
    for index, pitch in enumerate(_PITCHES):
        time = index * _GAP
        between(time)
        timing = predictor.timing_probability(time)
        require(timing is None or (index > 0 and 0 < timing <= 1), "time only notes after a first")
        predictor.observe(pitch, time, 80)
        predictor.settle(time + _GAP / 2)
        shared.append(predictor.probabilities)
        copies.append(predictor.probabilities.copy())
    require(np.array_equal(shared, copies), "replace its probabilities, not write into them")
    return copies


def _messages() -> Iterator[Message]:
    ensemble = Ensemble(Scoring(), load_predictor(DEFAULT_MODEL))
    for event in _performance():
        yield from ensemble.handle(event)


def _performance() -> Iterator[Event]:
    for index, pitch in enumerate(_PITCHES):
        yield NoteOn(index * _GAP, pitch, 80)
        yield NoteOff((index + 0.9) * _GAP, pitch)
    yield Control(5.0, SUSTAIN, 127)
    chord = (48, 55, 64, 72)
    yield from (NoteOn(5.2 + 0.005 * index, pitch, 80) for index, pitch in enumerate(chord))
    yield from (NoteOff(6.0, pitch) for pitch in chord)
    yield Control(6.5, SUSTAIN, 0)
    yield NoteOn(20.0, 60, 1)  # After a silence.
    yield Forget(21.0)
    yield NoteOn(22.0, 62, 127)


def require(kept: bool, promise: str) -> None:
    if not kept:
        raise AssertionError(f"a plugin must {promise}")
