"""Windows' and macOS's habits, from a stand-in for their MIDI, through the real driver process."""

import json
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from surprise_live import SurpriseError
from surprise_live.conformance import check_source
from surprise_live.events import NoteOn, Unplug
from surprise_live.live.settings import resolve
from surprise_live.midi.port import MidiPort
from surprise_live.sources.keyboards import Keyboards
from tests.support import eventually

WINDOWS, MACOS = "WINDOWS_MM", "MACOSX_CORE"


class Rig:
    """The devices, and also the show that the ports take for their Host."""

    def __init__(self, folder):
        self._folder, self._opened = folder, []
        self.events, self.said, self.problems = [], [], []
        self.ignored, self.dropped = Counter(), Counter()
        self.score, self.announce = self.events.append, self.said.append
        self.answer, self.catch_up = self.score, lambda: None
        self.report, self.retract = self.problems.append, lambda problem: None
        self.time_at, self.is_echo = float, lambda event: False

    def plug(self, api, **devices):
        """Each device is a name, or a table with one. They replace those that were there."""
        tables = [
            {"id": key} | (device if isinstance(device, dict) else {"name": device})
            for key, device in devices.items()
        ]
        for key in devices:
            (self._folder / f"{key}.played").touch()
            (self._folder / f"{key}.heard").touch()
        (self._folder / "rig.json").write_text(json.dumps({"api": api, "devices": tables}))

    def keyboards(self, *wanted, api=None):
        self.settings = resolve({"input": list(wanted), "midi_api": api})
        self._opened.append(keyboards := Keyboards(self))
        keyboards.open()
        return keyboards

    def output(self, wanted):
        self.settings = resolve({})
        self._opened.append(MidiPort(self, wanted))
        return self._opened[-1]

    def press(self, device, pitch):
        """Returns the port that the key was heard from."""
        with (self._folder / f"{device}.played").open("a") as file:
            file.write(f"{[0x90, pitch, 80]}\n")
        return eventually(lambda: [key.port for key in self.keys if key.pitch == pitch])[0]

    def heard(self, device):
        lines = (self._folder / f"{device}.heard").read_text().splitlines()
        return [json.loads(line) for line in lines]

    @property
    def keys(self):
        return [event for event in self.events if isinstance(event, NoteOn)]

    @property
    def released(self):
        return [event.port for event in self.events if isinstance(event, Unplug)]

    def close(self):
        for opened in self._opened:
            opened.close()


@pytest.fixture
def rig(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent / "stand_in")
    monkeypatch.setenv("STAND_IN_RIG", str(tmp_path))
    yield (rig := Rig(tmp_path))
    rig.close()


def test_keyboards_are_a_proper_source(rig, tmp_path):
    rig.plug(MACOS, piano="Piano")
    check_source(Keyboards, lambda: (tmp_path / "piano.played").write_text("[144, 60, 80]\n"))


def test_a_key_keeps_the_time_at_which_it_came(rig):
    rig.plug(WINDOWS, piano="Piano")
    rig.keyboards()
    before = time.perf_counter()
    rig.press("piano", 60)
    assert before < rig.keys[0].time < time.perf_counter()


def test_accented_missing_and_undecodable_names_are_all_heard(rig):
    rig.plug(MACOS, a="Re\u0301seau", b="", c=None)
    rig.keyboards()
    ports = [rig.press(device, pitch) for pitch, device in enumerate("abc")]
    assert ports == ["Re\u0301seau", "unnamed port", "unnamed port #2"]


@pytest.mark.parametrize("api", [WINDOWS, MACOS])
def test_of_two_identical_keyboards_either_may_leave(rig, api):
    rig.plug(api, left="Keys 49", right="Keys 49")
    keyboards = rig.keyboards("keys")
    assert [rig.press("left", 60), rig.press("right", 62)] == ["Keys 49", "Keys 49 #2"]
    rig.plug(api, right="Keys 49")
    eventually(lambda: rig.said.count("listening to Keys 49") == 2)
    assert rig.press("right", 64) == "Keys 49"
    assert keyboards.health() == (["Keys 49"], [])
    assert sorted(rig.released) == ["Keys 49", "Keys 49 #2"]


def test_on_windows_a_keyboard_is_not_disturbed_when_an_earlier_one_leaves(rig):
    rig.plug(WINDOWS, pad="Pad", piano="Keystation 88")
    keyboards = rig.keyboards()
    assert keyboards.health().connected == ["Pad", "Keystation 88"]
    rig.plug(WINDOWS, piano="Keystation 88")
    eventually(lambda: rig.released)
    assert rig.press("piano", 60) == "Keystation 88"
    assert (rig.released, rig.problems) == (["Pad"], [])


def test_on_windows_a_typed_number_is_never_a_list_index(rig):
    others = {"a": "A", "b": "B", "first": "loopMIDI Port"}  # Listed as "loopMIDI Port 2".
    rig.plug(WINDOWS, **others)
    keyboards = rig.keyboards("loopMIDI Port 2")
    assert keyboards.health() == ([], ["loopMIDI Port 2"])
    rig.plug(WINDOWS, **others, second="loopMIDI Port 2")
    eventually(lambda: keyboards.health() == (["loopMIDI Port 2"], []))
    assert rig.press("second", 60) == "loopMIDI Port 2"


def test_a_port_that_comes_and_goes_during_the_listing_disturbs_no_other(rig):
    rig.plug(WINDOWS, piano="Piano", synth="Synth")
    rig.keyboards("piano")
    rig.plug(WINDOWS, other={"name": "Other", "is_restless": True}, piano="Piano", synth="Synth")
    for pitch in range(20):
        assert rig.press("piano", pitch) == "Piano"
        time.sleep(0.05)
    assert (rig.released, rig.problems) == ([], [])


def test_a_port_that_another_program_holds_is_opened_once_it_is_free(rig):
    rig.plug(WINDOWS, piano={"name": "Piano", "is_held": True})
    keyboards = rig.keyboards("piano")
    assert "cannot open MIDI port Piano; close any other program" in rig.problems[0]
    assert "loopMIDI" in rig.problems[0]
    rig.plug(WINDOWS, piano="Piano")
    eventually(lambda: keyboards.health().connected)
    assert rig.press("piano", 60) == "Piano"


def test_an_output_that_fails_while_still_listed_recovers_with_nothing_stuck(rig):
    rig.plug(WINDOWS, synth="Synth")
    port = rig.output("synth")
    port.key(60, 80)
    port.send(0xB0, 64, 127)
    eventually(lambda: len(rig.heard("synth")) == 2)
    rig.plug(WINDOWS, synth={"name": "Synth", "is_dead": True, "is_held": True})
    port.key(60, 0)
    eventually(lambda: rig.dropped["MIDI to synth"] == 1)
    assert "cannot send to MIDI port Synth" in rig.problems[0]
    rig.plug(WINDOWS, synth="Synth")
    eventually(lambda: rig.said.count("sending MIDI to Synth") == 2)
    port.key(62, 80)
    port.close()
    assert rig.heard("synth")[2:] == [[0x90, 60, 0], [0xB0, 64, 0], [0x90, 62, 80], [0x90, 62, 0]]


@pytest.mark.parametrize(("fault", "said"), [("crash", "crashed"), ("hang", "stopped answering")])
def test_a_failed_driver_is_replaced_and_its_keys_released(rig, tmp_path, fault, said):
    rig.plug(MACOS, piano="Piano")
    rig.keyboards("piano")
    rig.press("piano", 60)
    (tmp_path / fault).touch()
    eventually(lambda: rig.said.count("listening to Piano") == 2)
    assert rig.released == ["Piano"]
    assert rig.problems == [f"the MIDI driver {said}; reconnecting the MIDI input"]
    assert rig.press("piano", 62) == "Piano"


@pytest.mark.skipif(sys.platform == "win32", reason="there the callback may wait, so none is lost")
def test_what_a_stalled_show_loses_is_counted_and_leaves_no_key_down(rig, tmp_path):
    rig.plug(MACOS, piano="Piano")
    free = threading.Event()
    rig.answer = lambda event: free.wait() and rig.events.append(event)
    rig.keyboards("piano")
    (tmp_path / "piano.played").write_text("[144, 60, 80]\n" * 100_000 + "flooded\n")
    eventually((tmp_path / "flooded").exists)
    free.set()
    eventually(lambda: len(rig.keys) + rig.dropped["MIDI input"] == 100_000 and rig.released)


def test_a_system_that_this_computer_lacks_is_refused(rig):
    rig.plug(WINDOWS)
    with pytest.raises(SurpriseError, match="no alsa MIDI; choose --midi-api from: winmm"):
        rig.keyboards(api="alsa")


def test_the_driver_process_is_small():
    code = "import sys, surprise_live.midi.driver_process; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "surprise_live.midi.system" in modules
    assert {"numpy", "numba", "mido"}.isdisjoint(modules)
