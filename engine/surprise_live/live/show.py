"""Sets a show up from its settings, keeps house and changes them while it runs, and ends it."""

import gc
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from msgspec import structs

from surprise_live.ensemble import Ensemble
from surprise_live.errors import SurpriseError
from surprise_live.live import settings_file
from surprise_live.live.editor import Editor
from surprise_live.live.player import Playback
from surprise_live.live.rack import Rack, Refit, wanted
from surprise_live.live.recorder import Recorder, recording_path
from surprise_live.live.sections import Presets, Recording, fields, hints
from surprise_live.live.session import Session, Wish
from surprise_live.live.settings import Layers
from surprise_live.live.signal_sender import SignalSender
from surprise_live.mailbox import LOOK_SECONDS
from surprise_live.messages import Setup, Status
from surprise_live.scoring import Scoring
from surprise_live.scoring.models import Models, load_models
from surprise_live.settings import Settings
from surprise_live.signals.bank import SignalBank
from surprise_live.take import Take

_STATUS_SECONDS = 1.0
# How long a busy Python thread may keep a waiting note from the GIL. The default is 5 ms.
_SWITCH_SECONDS = 0.0001


class Show:
    """A context manager, used from the main thread. `say` gets each line meant for the user.

    The clock of a show `from_file` starts with the file.
    """

    def __init__(
        self,
        layers: Layers,
        say: Callable[[str], None],
        *,
        from_file: bool = False,
        speed: float = 1,
    ) -> None:
        # The models are compiled and warm before any port opens.
        self.session = Session(layers.resolve(), speed=speed)
        self.session.follow_recording = lambda keys: self.change(lambda it: it.following(keys))
        self.layers, self._say, self._from_file = layers, say, from_file
        self._rack = Rack(self.session)
        self._watcher = None
        if layers.config and layers.config.is_file():
            self._watcher = settings_file.Watcher(layers.config, layers.text)
        self._changing = threading.RLock()  # A recording's changes come on its own thread.
        self._mistake: str | None = None
        self._status = Status()
        self._status_time = self._looked = 0.0

    @property
    def has_lost_recording(self) -> bool:
        recorder = self.session.recorder
        return bool(recorder and (recorder.has_failed or recorder.dropped))

    def __enter__(self) -> Self:
        session, settings = self.session, self.session.settings
        recording = recording_path(settings) if settings[Recording].record else None
        presets = self._check_presets(self.layers)
        self._signals = SignalSender(session)
        session.hear_sound = self._signals.hear_sound
        session.editing = self._editor = Editor(self, self._rack, self._signals, self._watcher)
        with ExitStack() as undo:
            undo.callback(self._signals.close)
            refit = self._rack.prepare(settings)
            undo.callback(self._rack.abandon, refit)
            for preset in presets:
                self._rack.rehearse(preset, refit)
            if recording:  # Last, so that a failed start leaves no file to refuse the next one.
                session.recorder = Recorder(recording, session)
            undo.pop_all()

        for section in settings.sections.values():
            if advice := section.advice(settings):
                session.announce(advice)
        # Nothing made so far is garbage, so later collections need not walk it.
        gc.freeze()
        sys.setswitchinterval(_SWITCH_SECONDS)
        if not self._from_file:
            session.clock.start()
        try:
            self._put_in_force(refit, session.models, [])
            self._look()
        except BaseException:  # Ctrl-C.
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        """From the sources downstream, so that everything that was played gets out."""
        session = self.session
        session.player.stop()
        self._publish_status(at_once=True)
        self._rack.close_upstream()
        session.drain()
        self._signals.close()
        session.close()
        self._rack.close()
        if session.recorder:
            session.recorder.close()
        self._speak()

    def is_ready(self) -> bool:
        return self._rack.is_ready()

    def run_until(self, finished: Callable[[], bool]) -> None:
        session = self.session
        while not (finished() or session.is_over):
            wishes = [session.wishes.take(self._looked + LOOK_SECONDS - time.perf_counter())]
            wishes += [session.wishes.take() for _ in range(session.wishes.backlog)]
            if any(wishes):
                self.change(*filter(None, wishes))
            self._look()

    def play(self, take: Take, name: str) -> Playback:
        """Start a file, under its own settings if it is a recording."""
        self.change(lambda layers: layers.replaying(take.scoring))
        take.check_models(*self.session.models.digests)
        return self.session.play(take.events(), name, take.warnings)

    def reload(self) -> None:
        """Read the settings file again, saved or not. Safe in a signal handler."""
        if self._watcher:
            self._watcher.forget()

    def change(self, *wishes: Wish) -> None:
        """Build whatever new settings need, off the note path, and then swap it in."""
        with self._changing:
            try:
                layers = self.layers
                for wish in wishes:
                    layers = wish(layers)
                self.apply(layers)
            except SurpriseError as error:
                self._refuse(error)

    def apply(self, layers: Layers, *, is_reload: bool = False) -> None:
        """As `change`, but it raises SurpriseError, and is for one thread at a time."""
        session, old = self.session, self.session.settings
        settings = self._without_restart(layers).resolve()
        changed = [key for key, value in settings.table().items() if value != getattr(old, key)]
        if not (changed or is_reload or layers.preset != self.layers.preset):
            self.layers = layers
            return
        is_rescored = is_reload or settings[Scoring] != old[Scoring]
        models = _warm_models(settings[Scoring]) if is_rescored else session.models
        bank = self._signals.bank.successor(settings)
        session.settings = settings  # A plugin reads them from its host as it starts.
        try:
            refit = self._rack.prepare(settings)
        except Exception:
            session.settings = old
            raise
        refit.steps.append((self._signals, self._signals.adopt(bank, settings)))
        if layers.preset != self.layers.preset:
            session.announce(f"preset: {layers.preset or 'none'}")
        self.layers = layers
        self._put_in_force(refit, models, changed)

    def _put_in_force(self, refit: Refit, models: Models, changed: list[str]) -> None:
        outlets = [*refit.outlets, self._signals]
        signals = self._signals.bank.describe()
        self.session.switch(models, signals, outlets, refit.steps, [self._setup(changed)])
        self._rack.complete(refit)
        if refit.added:
            self._status = Status()  # So that the new outputs get one.

    def _setup(self, changed: list[str]) -> Setup:
        presets = list(self.session.settings[Presets].preset)
        return Setup(self.layers.preset, presets, changed, self._mistake)

    def _without_restart(self, layers: Layers) -> Layers:
        """The keys that need a restart stay as they are."""
        now = self.session.settings.table()
        kept = {
            key: now[key] for key, field in fields().items() if hints(field).get("needs_restart")
        }
        return replace(layers, options={**layers.options, **kept})

    def _check_presets(self, layers: Layers) -> list[Settings]:
        """Load and check all that any preset needs, so that choosing one is quick and safe."""
        each = [preset.resolve() for preset in layers.each_preset()]
        layers.check_tables([name for settings in each for (_, name), _ in wanted(settings)])
        names = list(each[0][Presets].preset)
        if names:  # First with none, so that no preset is blamed for a mistake above it.
            _rehearse(each[0])
        for name, settings in zip(names, each[1:], strict=True):
            try:
                _rehearse(settings)
            except SurpriseError as error:
                raise SurpriseError(f"preset.{name}: {error}") from error
        return each[1:]

    def _watch(self, watcher: settings_file.Watcher) -> None:
        session = self.session
        try:
            if (text := watcher.poll()) is None:
                return
            layers = self._editor.reconcile(self.layers.with_text(text))
            for settings in self._check_presets(layers):
                self._rack.rehearse(settings)
            self._mistake = None
            self.apply(layers, is_reload=True)
        except SurpriseError as error:
            self._mistake = self._refuse(error)
        else:
            asked, given = layers.resolve().table(), session.settings.table()
            waiting = ", ".join(key for key in asked if asked[key] != given[key])
            session.announce(
                f"read {layers.config}" + f"; {waiting} needs a restart" * bool(waiting)
            )

    def _refuse(self, error: SurpriseError) -> str:
        """It goes out in `setup` alone, since it may quote settings that watchers must not see."""
        mistake = f"{error}; the show is as it was"
        self.session.announce(mistake)
        self.session.publish([structs.replace(self._setup([]), mistake=mistake)])
        return mistake

    def _look(self) -> None:
        is_due = time.perf_counter() - self._looked >= LOOK_SECONDS
        with self._changing:
            self._editor.run_errands()
            if is_due:
                self._looked = time.perf_counter()
                if self._watcher:
                    self._watch(self._watcher)
                if refit := self._rack.repair():
                    self._put_in_force(refit, self.session.models, [])
                self.session.check()
            self._publish_status()
        self._speak()

    def _publish_status(self, *, at_once: bool = False) -> None:
        inputs, waiting = map(list, self._rack.health())
        status = structs.replace(self.session.status(), inputs=inputs, waiting=waiting)
        old, now = self._status, time.perf_counter()
        at_once |= (status.playing, status.warnings) != (old.playing, old.warnings)
        if status != old and (at_once or now - self._status_time >= _STATUS_SECONDS):
            self._status, self._status_time = status, now
            self.session.publish([status])

    def _speak(self) -> None:
        for notice in self.session.notices.take():
            self._say(notice)


def _rehearse(settings: Settings) -> None:
    _warm_models(settings[Scoring])
    SignalBank(settings)  # Never closed: a listener would save.


def _warm_models(scoring: Scoring) -> Models:
    """Played once here, so that nothing compiles on the note path."""
    models = load_models(scoring)
    Ensemble(scoring, models.predictor)
    return models
