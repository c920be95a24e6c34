"""Sets a show up from its settings, keeps house while it runs, and takes it down."""

import gc
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from surprise_live import plugins
from surprise_live.live.access import is_loopback
from surprise_live.live.duet import Performer
from surprise_live.live.recorder import Recorder, recording_path
from surprise_live.live.session import Session
from surprise_live.live.settings import Settings
from surprise_live.live.signal_sender import SignalSender
from surprise_live.live.worker import Worker
from surprise_live.messages import Status
from surprise_live.sources.keyboards import Keyboards
from surprise_live.sources.osc import PORT_NAME, OscInput

_TICK_SECONDS = 0.1
_STATUS_SECONDS = 1.0
# How long a busy Python thread may keep a waiting note from the GIL. The default is 5 ms.
_SWITCH_SECONDS = 0.0001


class Show:
    """A context manager, used from the main thread. `say` gets each line meant for the user.

    A show `from_file` opens only the keyboards that are named, and its clock starts with the file.
    """

    def __init__(
        self,
        settings: Settings,
        say: Callable[[str], None],
        *,
        from_file: bool = False,
        speed: float = 1,
    ) -> None:
        if settings.token is None and not is_loopback(settings.host):
            settings.token = secrets.token_urlsafe(12)
        # The model is compiled and warm before any port opens.
        self.session = Session(settings, speed=speed)
        self._settings, self._say, self._from_file = settings, say, from_file
        self._keyboards: Keyboards | None = None
        self._status = Status()
        self._status_time = 0.0

    def __enter__(self) -> Self:
        settings, session = self._settings, self.session
        recording = recording_path(settings) if settings.record else None
        with ExitStack() as stack:
            stack.callback(session.close)
            signals = SignalSender(session) if settings.signal_rate else None
            if signals:  # They end after the last note, but while the outputs are still open.
                stack.callback(signals.close)
                stack.callback(session.player.stop)
            osc = OscInput(session, settings.osc_in) if settings.osc_in else None
            if osc:
                stack.callback(osc.close)
            for name in settings.outputs():
                session.hub.add(f"the {name} output", plugins.start("output", name, session))
            if signals:
                session.hub.add(signals.name, signals)
            submit = session.submit
            if settings.has_duet():
                duet = Performer(session)
                stack.callback(duet.close)
                session.hub.add(duet.name, duet)
                session.steer_duet, submit = duet.steer, duet.screen
            elif settings.style or settings.surprise_controller is not None:
                session.announce("--style and --surprise-controller do nothing without --duet")
            if recording:  # Last, so that a failed start leaves no file to refuse the next one.
                recorder = Recorder(recording, settings, session.hello.model_hash)
                session.recorder = session.hub.watch(
                    Worker("the recording", recorder, session.report)
                )
                session.recorder.offer(())  # Flushes the header.
                session.announce(f"recording to {recording}")

            # Nothing made so far is garbage, so later collections need not walk it.
            gc.freeze()
            sys.setswitchinterval(_SWITCH_SECONDS)
            if not self._from_file:
                session.clock.start()
            session.open()
            if osc:
                osc.start()
            if settings.input or not self._from_file:
                self._keyboards = Keyboards(session, settings.input, settings.midi_api, submit)
                stack.callback(self._keyboards.close)
            self._keep_house()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._publish_status()
        self._cleanup.close()
        self._speak()

    def run_until(self, finished: Callable[[], bool]) -> None:
        while not finished():
            time.sleep(_TICK_SECONDS)
            self._keep_house()

    def _keep_house(self) -> None:
        if self._keyboards:
            self._keyboards.poll()
        self.session.tick()
        if time.monotonic() - self._status_time >= _STATUS_SECONDS:
            self._publish_status()
        self._speak()

    def _publish_status(self) -> None:
        keyboards = self._keyboards
        inputs = keyboards.connected if keyboards else []
        if self._settings.osc_in:
            inputs.append(PORT_NAME)
        status = self.session.status(inputs, keyboards.waiting if keyboards else [])
        if status != self._status:
            self._status, self._status_time = status, time.monotonic()
            self.session.publish([status])

    def _speak(self) -> None:
        while self.session.notices:
            self._say(self.session.notices.popleft())
