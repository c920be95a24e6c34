"""The promises that every plugin makes, as checks to call from its own tests.

Each raises AssertionError, naming the promise that was broken.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from surprise_live.ensemble import Ensemble
from surprise_live.errors import require
from surprise_live.events import (
    PITCHES,
    SOUND_RATE,
    SUSTAIN,
    Control,
    Event,
    Forget,
    NoteOff,
    NoteOn,
    Unplug,
)
from surprise_live.live.session import Session
from surprise_live.live.settings import Keys, resolve
from surprise_live.messages import (
    PROTOCOL_VERSION,
    Hello,
    Key,
    Message,
    Setup,
    Signals,
    Status,
    to_json,
)
from surprise_live.model.loading import DEFAULT_MODEL, load_predictor
from surprise_live.plugins import HOP, Health, Heard, Host, Listener, Output, Predictor, Source
from surprise_live.plugins.harmony import HarmonyModel
from surprise_live.scoring import Scoring
from surprise_live.settings import Settings

# A phrase, a repeated note, and both ends of the keyboard.
_PITCHES = (60, 62, 64, 60, 60, 67, 65, 64, 0, 127, 62, 60)
_GAP = 0.4
_PATIENCE_SECONDS = 20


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
    now = 0.0
    for message in _messages():
        if not isinstance(message, Heard):
            continue
        now = max(getattr(message, "complete", getattr(message, "time", now)), now)
        often.hear(message)
        seldom.hear(message)
        values = dict(often.read(now))
        for name, value in values.items():
            require(name in often.signals, f"declare {name}")
            spec = often.signals[name]
            require(spec.low <= value <= spec.high, f"keep {name} within its range")
        if isinstance(message, Key) and message.velocity:
            require(values == dict(seldom.read(now)), "give the same values however often read")
    often.close()
    seldom.close()
    specs = often.signals.items()
    if names := [name for name, spec in specs if spec.clock == "sound" and not spec.derived]:
        _check_hearing(make, names)


def _check_hearing(make: Callable[[], Listener], names: list[str]) -> None:
    frames = _sound()

    def values(cuts: Sequence[int], names: list[str]) -> np.ndarray:
        listener, given = make(), frames.copy()
        blocks = [listener.hear_sound(block, names) for block in np.split(given, cuts)]
        listener.close()
        require(np.array_equal(given, frames), "leave the sound unchanged")
        return np.concatenate(blocks)

    whole = values([], names)
    require(whole.shape == (len(frames), len(names)), "give a value for each frame and name")
    require(not np.isinf(whole).any(), "give numbers, or NaN, even for silence")
    same = np.array_equal(whole, values([1, 2, 5, 12, 13, 100, 101], names), equal_nan=True)
    require(same, "give the same values however the frames are grouped")
    same = np.array_equal(whole[:, ::-7], values([], names[::-7]), equal_nan=True)
    require(same, "give the same values whichever others are asked for")


def check_output(output: Output) -> None:
    """Sends it every kind of message, then closes it."""
    hello = Hello(PROTOCOL_VERSION, "0", "check", "", [])
    for message in (hello, *_messages(), Signals(30.0, {"level": 0.5}), Status(), Setup()):
        before = to_json(message)
        output.send(message)
        output.flush()
        require(to_json(message) == before, "leave messages unchanged")
    output.close()


def check_source(
    make: Callable[[Host], Source], play: Callable[[], object], options: Keys | None = None
) -> list[Event]:
    """Opens a source in a show of these `options`, closes it, and returns the events that it gave.

    `play` makes the outside world strike a key, and leave it down.
    """
    host = _Listening(resolve(options or {}))
    source = make(host)
    require(not host.events, "give no events before it is opened")
    source.open()
    try:
        require(isinstance(source.health(), Health), "answer with a Health")
        play()
        deadline = time.perf_counter() + _PATIENCE_SECONDS
        while not host.has_key.wait(0.1) and time.perf_counter() < deadline:
            source.health()
    finally:
        source.close()
    events = host.events.copy()
    source.close()
    held = set()
    for event in events:
        require(0 <= event.time <= event.arrival <= host.now(), "give times of the show's clock")
        if isinstance(event, NoteOn):
            held.add((event.port, event.pitch))
        elif isinstance(event, NoteOff):
            held.discard((event.port, event.pitch))
        elif isinstance(event, Unplug):
            held = {key for key in held if key[0] != event.port}
    require(host.has_key.is_set(), "give the key that was played")
    require(not held, "release its keys as it closes")
    require(all(isinstance(e, Unplug) for e in host.events[len(events) :]), "be quiet once closed")
    host.drain()
    return events


class _Listening(Session):
    """A show that keeps its events, in place of scoring them."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.events: list[Event] = []
        self.has_key = threading.Event()
        self.clock.start()

    def submit(self, event: Event) -> None:
        self.events.append(event)
        if isinstance(event, NoteOn):
            self.has_key.set()

    score = answer = submit

    def catch_up(self) -> None:
        return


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
    yield from ensemble.finish()


def _sound() -> np.ndarray:
    """Silence, a rising tone, noise and silence, as frames."""
    times = np.arange(50 * HOP) / SOUND_RATE
    tone, noise = np.sin(2000 * times * (1 + times)), np.random.default_rng(0).normal(size=50 * HOP)
    return np.concatenate([0 * times, tone / 2, noise / 10, 0 * times], dtype=np.float32).reshape(
        -1, HOP
    )


def _performance() -> Iterator[Event]:
    for index, pitch in enumerate(_PITCHES):
        yield NoteOn(index * _GAP, pitch, 80)
        yield NoteOff((index + 0.9) * _GAP, pitch)
    yield Control(5.0, SUSTAIN, 127)
    chord = (48, 55, 64, 72)
    yield from (NoteOn(5.2 + 0.005 * index, pitch, 80) for index, pitch in enumerate(chord))
    yield from (NoteOff(6.0, pitch) for pitch in chord)
    yield Control(6.5, SUSTAIN, 0)
    yield NoteOn(80.0, 60, 1)  # After a silence.
    yield Forget(81.0)
    yield NoteOn(82.0, 62, 127)
