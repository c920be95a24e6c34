"""The `familiarity` listener: ARTIST, with windows of time in place of bars."""

import math
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from surprise_live.errors import SurpriseError
from surprise_live.live.settings import convert
from surprise_live.messages import Key, Reset
from surprise_live.plugins import Heard, Listener, SignalSpec
from surprise_live.scoring import Table
from surprise_live.settings import constraint
from surprise_plugins.listeners.familiarity.memory import MOST_CATEGORIES, Memory, check_destination
from surprise_plugins.listeners.familiarity.network import INPUTS, Pattern, input_of

_WHERE = "[plugin.familiarity]"
# A window is learned this many windows late. By then it has faded from the activation; any sooner,
# and everything would seem familiar for resembling its own last moment.
_LEARNING_DELAY = 3

Share = Annotated[float, Meta(ge=0, le=1)]
FileName = Annotated[str, constraint("name a file, or leave it out", pattern=r"\A[^\0]+\Z")]


class Options(Table):
    window: Annotated[float, Meta(ge=0.1, le=60)] = 2.0
    vigilance: Share = 0.7
    rate: Share = 0.2
    feedback: Annotated[float, Meta(ge=0, le=0.5)] = 0.1
    categories: Annotated[int, Meta(ge=1, le=MOST_CATEGORIES)] = 1024
    learn: bool = True
    load: FileName | None = None
    save: FileName | None = None

    def __post_init__(self) -> None:
        if self.save and not self.learn:
            raise ValueError("with learn = false there is nothing to save")


class Familiarity(Listener):
    signals = {
        "familiarity": SignalSpec(
            "share of the recent notes' activation that the winning category has too",
            source="ARTIST",
            clock="keys",
        ),
        "novelty": SignalSpec(
            "share of the recent notes at which familiarity was below vigilance", clock="keys"
        ),
        "category": SignalSpec(
            "number of the winning category",
            0,
            MOST_CATEGORIES - 1,
            "ARTIST",
            is_label=True,
            clock="keys",
        ),
    }

    _pattern: Pattern | None  # The activation at the last note, normalised.
    _winner: int | None
    _onset: float
    _window_end: float
    _unmatched: float  # The part of the activation that came from notes which matched nothing.
    _values: dict[str, float]

    def __init__(self, table: Mapping[str, Any] | None = None) -> None:
        self._options = options = convert(table or {}, Options, _WHERE)
        load, self._save = (
            Path(name).expanduser().resolve() if name else None
            for name in (options.load, options.save)
        )
        try:
            if self._save:
                check_destination(self._save)
                if load == self._save and not self._save.exists():
                    load = None  # The first night of a run.
            self._memory = Memory(load, options.categories)
        except SurpriseError as error:
            raise SurpriseError(f"{_WHERE}: {error}") from error
        self._network = self._memory.network
        self._unlearned: deque[Pattern] = deque()
        self._forget()
        # Run both kernels once, so that the first real note compiles nothing.
        self._network.matches(self._activation)
        self._network.match(self._activation, 0)

    def hear(self, message: Heard) -> None:
        if isinstance(message, Key) and message.velocity:
            self._strike(message)
        elif isinstance(message, Reset):
            self._finish()

    def read(self, time: float) -> Mapping[str, float]:
        return self._values

    def close(self) -> None:
        self._finish()
        if self._save:
            self._memory.save(self._save, self._options.vigilance)

    def _strike(self, key: Key) -> None:
        options, network = self._options, self._network
        if key.time >= self._window_end:
            # A window starts on a note, so that a passage played again is cut much as before.
            self._end_window(delay=_LEARNING_DELAY)
            self._window_end = key.time + options.window
        kept = math.pow(0.5, max(key.time - self._onset, 0) / options.window)
        self._onset = max(self._onset, key.time)
        self._activation *= kept
        self._activation[input_of(key.pitch)] += key.velocity
        total = float(self._activation.sum())
        self._pattern = pattern = self._activation / np.float32(total)

        # Feedback steadies the choice of winner. It is left out of the match, which it would swamp.
        primed = network.with_feedback(pattern, self._winner, options.feedback)
        self._winner = winner = network.winner(primed)
        match = 0.0 if winner is None else network.match(pattern, winner)
        self._unmatched = self._unmatched * kept + key.velocity * (match < options.vigilance)
        self._values = {"familiarity": match, "novelty": min(self._unmatched / total, 1.0)}
        if winner is not None:
            self._values["category"] = float(winner)

    def _end_window(self, delay: int) -> None:
        options = self._options
        if options.learn and self._pattern is not None:
            self._unlearned.append(self._pattern)
        while len(self._unlearned) > delay:
            self._network.learn(self._unlearned.popleft(), options.vigilance, options.rate)

    def _finish(self) -> None:
        self._end_window(delay=0)
        self._forget()

    def _forget(self) -> None:
        """Drop the recent notes. The categories stay."""
        self._activation = np.zeros(INPUTS, np.float32)
        self._pattern = self._winner = None
        self._onset = self._window_end = -math.inf
        self._unmatched = 0.0
        self._values = {}
