"""Which keys and pedals a synth has been told to hold."""

from collections.abc import Sequence

from surprise_live.events import SUSTAIN
from surprise_live.midi.decoder import CONTROL, NOTE_ON


class Sounding:
    def __init__(self) -> None:
        self._held: set[tuple[int, int]] = set()  # Status bytes, with a pitch or a controller.

    def follow(self, message: Sequence[int]) -> None:
        match message[0] & 0xF0, *message[1:]:
            case kind, number, value if kind == NOTE_ON or (kind, number) == (CONTROL, SUSTAIN):
                (self._held.add if value else self._held.discard)((message[0], number))

    def releases(self) -> list[bytes]:
        """The messages that let go of them all, which are then forgotten."""
        held, self._held = self._held, set()
        return [bytes((status, number, 0)) for status, number in sorted(held)]
