"""The duet in a show: a thread that gives the Partner a clock, a MIDI port and the page."""

import threading
from contextlib import suppress
from queue import Empty

from surprise_live import plugins
from surprise_live.errors import SurpriseError
from surprise_live.events import Control, Event, NoteOff, NoteOn
from surprise_live.generation import Cue, Generator, Manner
from surprise_live.generation.duet.echoes import ROUND_TRIP_SECONDS, Echoes
from surprise_live.generation.duet.partner import Partner
from surprise_live.live.paced import PacedOutput
from surprise_live.live.session import Session
from surprise_live.live.settings import MOST_SURPRISE, convert
from surprise_live.messages import DUET_VOICE, Duet, Hello, Key, Message, Note, Reset
from surprise_live.midi.port import MidiPort
from surprise_live.midi.system import DUET_PORT, NoMidiError
from surprise_live.scoring.engine import Engine
from surprise_live.signals.functions import clip

_LOOK_SECONDS = 0.2  # Oftener than the port would look by itself, just as a note is to go out.
_SPARE_SECONDS = 0.02


class Performer(PacedOutput):
    """Its keys go to the outputs, but never into the Session's scoring or its recording."""

    def __init__(self, session: Session) -> None:
        settings = session.settings
        self._session = session
        self._partner = Partner(
            _warm_generator(session),
            self._fork,
            surprise=settings.surprise,
            alone=settings.duet_alone,
            pause=settings.duet_pause,
        )
        self._echoes = Echoes(ROUND_TRIP_SECONDS * session.clock.speed)
        self._echo_lock = threading.Lock()  # Each keyboard has a thread.
        self._port = _open_port(session)
        self._told: Duet | None = None
        super().__init__("the duet", session)

    def steer(self, bits: float) -> None:
        """From any thread."""
        self._partner.surprise = float(clip(bits, 0, MOST_SURPRISE))
        if not self.is_behind:
            self._queue.put([])

    def screen(self, event: Event) -> None:
        """On a MIDI input's thread: submit its event, unless that is the duet's own."""
        session = self._session
        if isinstance(event, NoteOn | NoteOff):
            with self._echo_lock:
                is_echo = self._echoes.is_echo(event)
            if is_echo:
                session.ignored["the duet's echo"] += isinstance(event, NoteOn)
                return
        session.submit(event)
        if isinstance(event, Control) and event.controller == session.settings.surprise_controller:
            self.steer(round(MOST_SURPRISE * event.value / 127, 2))

    def wants(self, message: Message) -> bool:
        if isinstance(message, Key):
            return message.voice != DUET_VOICE
        return isinstance(message, Note | Reset | Hello)

    def take(self, messages: list[Message]) -> None:
        for message in messages:
            self._sound(self._partner.hear(message, self._session.now()))
            if isinstance(message, Hello):
                self._tell(again=True)

    def tick(self) -> None:
        partner, now = self._partner, self._session.now
        self._sound(partner.play(now()))
        try:
            partner.think(now())
        except SurpriseError as error:  # The next phrase may suit the generator better.
            self._session.report(f"the duet could not answer: {error}")
            self._sound(partner.start_again(now()))

    def finish(self) -> None:
        try:
            self._sound(self._partner.stop(self._session.now()))
            self._tell()
        finally:
            if self._port:
                self._port.close()

    def _serve(self) -> None:
        """It sleeps until a moment of the Partner's choosing, in place of a steady period."""
        while True:
            if self._port and self._wait() > _SPARE_SECONDS:
                self._port.look(_LOOK_SECONDS)
            with suppress(Empty):
                batch = self._queue.get(timeout=self._wait())
                if batch is None:
                    return
                self.take(batch)
            if not self.is_behind:  # The player may be back.
                self.tick()
            self._tell()

    def _wait(self) -> float:
        clock = self._session.clock
        return clip((self._partner.due - clock.now()) / clock.speed, 0, _LOOK_SECONDS)

    def _fork(self, voice: str | None) -> Engine | None:
        engine = self._session.fork(voice)
        return None if self.is_behind else engine

    def _sound(self, keys: list[Key]) -> None:
        for key in keys:
            if self._port:
                with self._echo_lock:
                    self._echoes.expect(key)
                self._port.key(key.pitch, key.velocity, self._session.settings.duet_channel)
            self._session.publish([key])

    def _tell(self, *, again: bool = False) -> None:
        """Publish the state if it has changed, though not before the show's `hello`."""
        state = Duet(self._partner.surprise, self._partner.is_playing)
        if again or self._told not in (None, state):
            self._told = state
            self._session.publish([state])


def _warm_generator(session: Session) -> Generator:
    settings = session.settings
    table = {"lookahead": 0} | settings.plugin.get("duet", {})
    if settings.style:
        table["style"] = settings.style
    manner = convert(table, Manner, "plugin.duet")
    generator: Generator = plugins.start("generator", settings.generator, manner)
    # Whatever it compiles, it compiles now, and not in the pause after the first phrase.
    list(generator.propose(Cue(session.fork(None), target=lambda *_: settings.surprise, notes=2)))
    return generator


def _open_port(session: Session) -> MidiPort | None:
    settings = session.settings
    name = (isinstance(settings.duet, str) and settings.duet) or settings.midi_out
    try:
        return MidiPort(session, name or DUET_PORT, virtual=not name)
    except NoMidiError as error:
        session.report(f"the duet plays only on the page: {str(error).partition(';')[0]}")
        return None
