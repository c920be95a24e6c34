"""A signal that builds while the playing is predictable, and drops at the first surprise."""

from surprise_live.live.settings import convert
from surprise_live.messages import Note, Reset
from surprise_live.plugins import Listener, SignalSpec
from surprise_live.scoring import Table


class Options(Table):
    bits: float = 4.0  # A note above this ends the streak.


class Streak(Listener):
    signals = {"streak": SignalSpec("expected notes in a row, up to 8, divided by 8")}

    def __init__(self, table):
        self.options = convert(table, Options, "[plugin.streak]")
        self.count = self.before = 0

    def hear(self, message):
        if isinstance(message, Reset):
            self.count = self.before = 0
        elif isinstance(message, Note):
            if not message.replaces:  # A replacement undoes the last note, so it starts from there.
                self.before = self.count
            self.count = self.before + 1 if message.surprisal <= self.options.bits else 0

    def read(self, time):
        return {"streak": min(self.count, 8) / 8}
