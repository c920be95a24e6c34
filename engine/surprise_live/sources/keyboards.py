"""MIDI inputs as a source, kept open through plugging and unplugging."""

from surprise_live.drivers.driver import Driver
from surprise_live.drivers.reports import Kind
from surprise_live.events import Unplug
from surprise_live.midi import DRIVER_PROCESS
from surprise_live.midi.decoder import Decoder
from surprise_live.midi.names import CLIENT, VIRTUAL_PORT, Port, choose
from surprise_live.plugins import Health, Host, Source
from surprise_live.sources.settings import KeyboardSettings


class Keyboards(Source):
    """With no `input` named it listens to every instrument, and offers a virtual port.

    The driver process stamps each message as it arrives. So this can take its time: it scores on
    the thread that reads them, and a key that had to wait keeps its true time.
    """

    def __init__(self, host: Host) -> None:
        settings = host.settings[KeyboardSettings]
        self._host, self._wanted = host, settings.input
        self._decoders: dict[int, Decoder] = {}  # By the driver's number for each open port.
        offer = "" if self._wanted else CLIENT
        job = {"direction": "in", "api": settings.midi_api, "wanted": self._wanted, "offer": offer}
        self._driver = Driver(host, self._hear, DRIVER_PROCESS, job, "MIDI")
        self._driver.before_waiting = host.catch_up

    def open(self) -> None:
        self._driver.open()

    def health(self) -> Health:
        connected = [decoder.port for decoder in list(self._decoders.values())]
        ports = [Port(name) for name in connected]
        return Health(connected, [name for name in self._wanted if not choose(name, ports)])

    def close(self) -> None:
        self._driver.close()

    def _hear(self, kind: int, number: int, stamp: float, body: bytes) -> None:
        host = self._host
        if kind == Kind.MESSAGE:
            for event in self._decoders[number].decode(body, host.time_at(stamp)):
                if not host.is_echo(event):
                    host.answer(event)
        elif kind == Kind.OPENED:
            name = body.decode(errors="replace")
            self._decoders[number] = Decoder(name, ignored=host.ignored)
            host.announce(
                f"listening to {'its own virtual MIDI port' if name == VIRTUAL_PORT else name}"
            )
        elif kind == Kind.CLOSED:
            self._release(self._decoders.pop(number), stamp)
        elif kind == Kind.SILENT:
            self._release(self._decoders[number], stamp)
        elif kind == Kind.LOST:
            host.dropped["MIDI input"] += number
            host.report(
                "MIDI came faster than it could be scored, and some was lost; look for a loop"
            )
            for decoder in self._decoders.values():  # A release may have been among the lost.
                self._release(decoder, stamp)

    def _release(self, decoder: Decoder, stamp: float) -> None:
        self._host.score(Unplug(self._host.time_at(stamp), decoder.port))
