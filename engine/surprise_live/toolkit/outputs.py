"""For outputs and sources: MIDI ports and files, OSC addresses, who may play, and the mailbox."""

from surprise_live import addresses
from surprise_live.access import LOOPBACK, Network, is_loopback, may_play
from surprise_live.addresses import (
    DUET_NOTE,
    TOP,
    VOICE_OUT,
    Address,
    Argument,
    prefix,
    signal_address,
)
from surprise_live.mailbox import Mailbox
from surprise_live.midi.names import CLIENT, DUET_PORT, Port, is_instrument
from surprise_live.midi.port import MidiPort
from surprise_live.midi.system import NoMidiError
from surprise_live.plugins.editing import Draft, Editing
from surprise_live.scoring.chord_names import NO_CHORD
from surprise_live.signals.ready_made import SURE
from surprise_live.signals.tables import SignalSettings, SignalTable
from surprise_live.sources.settings import OscInputSettings, SoundSettings
from surprise_live.take import open_upload

__all__ = [
    "CLIENT",
    "DUET_NOTE",
    "DUET_PORT",
    "LOOPBACK",
    "NO_CHORD",
    "SURE",
    "TOP",
    "VOICE_OUT",
    "Address",
    "Argument",
    "Draft",
    "Editing",
    "Mailbox",
    "MidiPort",
    "Network",
    "NoMidiError",
    "OscInputSettings",
    "Port",
    "SignalSettings",
    "SignalTable",
    "SoundSettings",
    "addresses",
    "is_instrument",
    "is_loopback",
    "may_play",
    "open_upload",
    "prefix",
    "signal_address",
]
