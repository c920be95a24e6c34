"""The duet in a show: an output that gives the Partner a clock and a MIDI port."""

from collections.abc import Callable
from functools import partial

from surprise_live import plugins
from surprise_live.errors import SurpriseError
from surprise_live.events import DUET_VOICE
from surprise_live.generation import Cue, Generator, Manner
from surprise_live.live.settings import convert
from surprise_live.messages import Duet, Hello, Key, Message, Reset
from surprise_live.plugins import Host, Output
from surprise_live.settings import Settings
from surprise_live.toolkit.outputs import DUET_PORT, MidiPort, NoMidiError
from surprise_plugins.outputs.duet.partner import Partner
from surprise_plugins.outputs.settings import DuetSettings, MidiOutSettings

_LONGEST_WAIT = 0.2  # Seconds. The clock changes pace when a file starts or ends.


class Performer(Output):
    """Its keys go to the other outputs, but are never scored or recorded."""

    wants = (Key, Reset, Hello)
    publishes = True

    def __init__(self, host: Host) -> None:
        self._host = host
        self._generators: dict[str, Generator] = {}  # By name and manner.
        self._ports: dict[str, MidiPort | None] = {}  # By name, or "" for the virtual one.
        self._port: MidiPort | None = None
        self._channel = 1
        self._told: Duet | None = None
        self._is_greeted = False
        self._partner = Partner(None, host.fork, surprise=0)
        self.adapt(host.settings)()

    def adapt(self, settings: Settings) -> Callable[[], None]:
        wanted = settings[DuetSettings]
        if not wanted.is_playing:
            return partial(self._change, wanted, None, None)
        return partial(self._change, wanted, self._generator(settings), self._open_port(settings))

    def send(self, message: Message) -> None:
        if isinstance(message, Hello):
            self._told = None
            if not self._is_greeted:
                self._is_greeted = True
                self._partner.start_again(self._host.now())
        elif not (isinstance(message, Key) and message.voice == DUET_VOICE):
            self._sound(self._partner.hear(message, self._host.now()))

    def tick(self) -> float:
        partner, now = self._partner, self._host.now
        self._sound(partner.play(now()))
        try:
            partner.think(now())
        except SurpriseError as error:  # The next phrase may suit the generator better.
            self._host.report(f"the duet could not answer: {error}")
            self._sound(partner.start_again(now()))
        self._tell()
        return min(self._host.seconds_until(partner.due), _LONGEST_WAIT)

    def close(self) -> None:
        try:
            self._sound(self._partner.stop(self._host.now()))
            self._partner.generator = None
            self._tell()
        finally:
            while self._ports:
                if port := self._ports.popitem()[1]:
                    port.close()

    def _change(
        self, wanted: DuetSettings, generator: Generator | None, port: MidiPort | None
    ) -> None:
        """It keeps what it has heard, and its answer too if only the target has moved."""
        partner = self._partner
        is_same = (generator, port, wanted.duet_channel, wanted.duet_alone) == (
            partner.generator, self._port, self._channel, partner.alone
        )  # fmt: skip
        partner.surprise, partner.pause = wanted.surprise, wanted.duet_pause
        if not is_same:
            partner.generator, partner.alone = generator, wanted.duet_alone
            self._sound(partner.start_again(self._host.now()))
            self._port, self._channel = port, wanted.duet_channel

    def _sound(self, keys: list[Key]) -> None:
        for key in keys:
            if self._port:
                self._host.expect_echo(key, self._channel, is_own=True)
                self._port.key(key.pitch, key.velocity, self._channel)
            self._host.publish([key])

    def _tell(self) -> None:
        partner = self._partner
        state = Duet(partner.surprise, partner.is_playing, partner.generator is not None)
        if self._is_greeted and state != self._told:
            self._told = state
            self._host.publish([state])

    def _generator(self, settings: Settings) -> Generator:
        wanted = settings[DuetSettings]
        table = {"lookahead": 0} | settings.plugin.get("duet", {})
        if wanted.style:
            table["style"] = wanted.style
        identity = f"{wanted.generator} {table}"
        if identity not in self._generators:
            manner = convert(table, Manner, "plugin.duet")
            generator: Generator = plugins.start("generator", wanted.generator, manner)
            # Whatever it compiles, it compiles now, and not in the pause after the first phrase.
            engine = self._host.fork(None)
            engine.reset()
            list(generator.propose(Cue(engine, target=lambda *_: wanted.surprise, notes=2)))
            self._generators[identity] = generator
        return self._generators[identity]

    def _open_port(self, settings: Settings) -> MidiPort | None:
        named = settings[DuetSettings].duet
        name = (isinstance(named, str) and named) or settings[MidiOutSettings].midi_out or ""
        if name not in self._ports:
            try:
                self._ports[name] = MidiPort(self._host, name or DUET_PORT, virtual=not name)
            except NoMidiError as error:
                self._ports[name] = None
                self._host.report(
                    f"the duet plays only on the page: {str(error).partition(';')[0]}"
                )
        return self._ports[name]
