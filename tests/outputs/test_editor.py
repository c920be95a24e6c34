"""The mapping editor's commands, over a real socket, to a show in this process."""

import json
import os
import stat
import sys
import threading
import tomllib
from contextlib import ExitStack
from itertools import product

import pytest
from websockets.sync.client import connect

from surprise_live.live.settings import resolve
from surprise_live.signals.tables import SignalTable
from surprise_plugins.outputs import mapping
from surprise_plugins.outputs.settings import MappingTable
from surprise_plugins.outputs.websocket import server
from tests.support import PATIENCE, eventually, receive

SHOW = """\
# Saturday's show.
osc = {port}

# The ground.
[[mapping]]
signal = "pitch"
address = "/a"
range = [0, 127] # As played.

[[mapping]]
signal = "velocity"
address = "/b"
range = [0, 127]

[preset.ballad]
silence = 30

[preset.blues]

[[preset.blues.mapping]]
signal = "jolt"
address = "/strobe"
"""


class Page:
    """Speaks as the editor does."""

    def __init__(self, socket):
        self.socket, self.tables = socket, None

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def next(self, kind, where=lambda message: True):
        while True:
            message = json.loads(self.socket.recv(PATIENCE))
            if message["type"] == "tables":
                self.tables = message
            if message["type"] == kind and where(message):
                return message

    def ask(self, kind, **fields):
        """Gives the mistake, if there is one."""
        if kind in ("mapping", "signal"):
            fields.setdefault("revision", self.tables["revision"])
        self.send(kind, **fields)
        return self.next("edited")["mistake"]

    def until(self, condition):
        if not condition(self.tables):
            self.next("tables", condition)

    def choose(self, preset):
        self.send("preset", name=preset)
        self.until(lambda tables: tables["preset"] == preset)

    def play(self, pitch, velocity=80):
        self.send("note", pitch=pitch, velocity=velocity)
        self.send("note", pitch=pitch, velocity=0)


@pytest.fixture
def config(tmp_path, osc):
    (path := tmp_path / "show.toml").write_text(SHOW.format(port=osc.port))
    return path


@pytest.fixture
def editing(show):
    """Runs a show, and opens its editor."""

    def editing(config=None, **options):
        made = show(config, harmony="off", **options)
        keeper = threading.Thread(target=made.run_until, args=[lambda: False])
        keeper.start()
        undo.callback(keeper.join)
        undo.callback(made.session.end)

        def join():
            address = made.session.page.replace("http", "ws") + "ws"
            return Page(undo.enter_context(connect(address, proxy=None, max_queue=None)))

        page = join()
        page.show, page.join = made, join
        assert page.ask("editor") is None
        return page

    with ExitStack() as undo:
        yield editing


def test_every_signal_can_be_watched_without_being_sent(editing):
    page = editing()
    assert page.tables["signals"]["pitch"]["high"] == 127
    page.next("readings", lambda readings: "density" in readings["values"])
    page.play(67)
    values = page.next("readings", lambda readings: "pitch" in readings["values"])["values"]
    assert (values["pitch"], values["density"] > 0) == (67, True)
    sent = [m for m in page.show.heard if type(m).__name__ == "Signals"]
    assert not any({"pitch", "density"} & m.values.keys() for m in sent)


def test_with_no_file_an_edit_is_heard_at_once_and_given_as_text(editing, osc):
    page = editing()
    table = {"signal": "pitch", "address": "/a", "osc": osc.port, "range": [0, 127]}
    assert page.ask("mapping", changes=table) is None
    page.play(64)
    assert osc.next("/a").params == [64]
    assert page.ask("mapping", id=0, changes={"range": [0, 254], "smoothing": 1}) is None
    assert osc.next("/a").params == [128]  # With no new note.
    page.next("readings", lambda readings: readings["sent"] == {"0": 128})
    edited = table | {"range": [0, 254], "smoothing": 1}
    assert tomllib.loads(page.tables["text"]) == {"mapping": [edited]}
    assert "--config" in page.ask("save")
    assert page.ask("revert") is None
    assert osc.next("/a").params == [0]
    assert (page.tables["mappings"], page.tables["is_saved"]) == ([], True)


def test_a_wiggle_moves_one_mapping_alone(editing, config, osc, monkeypatch):
    page = editing(config)
    page.ask("wiggle", id=1)
    page.next("readings", lambda readings: readings["wiggled"] == 1)
    page.play(72, 33)
    page.next("readings", lambda readings: "pitch" in readings["values"])
    swept = [osc.next("/b").params[0] for _ in range(5)]
    assert len(set(swept)) == 5
    assert page.next("readings")["sent"]["0"] is None
    monkeypatch.setattr(mapping, "WIGGLE_SECONDS", 0)
    page.next("readings", lambda readings: readings["sent"] == {"0": 72, "1": 33})


def test_a_wiggle_ends_when_its_page_leaves(editing, config):
    page = editing(config)
    other = page.join()
    other.ask("wiggle", id=0)
    page.next("readings", lambda readings: readings["wiggled"] == 0)
    other.socket.close()
    page.next(
        "readings", lambda readings: (readings["wiggled"], readings["sent"]["0"]) == (None, 0)
    )


def test_a_mistake_is_named_and_changes_nothing(editing, config):
    page = editing(config)
    before = page.tables
    for kind, fields, complaint in [
        ("mapping", {"id": 0, "changes": {"address": "/a b"}}, "'/a b' will not do; an OSC"),
        ("mapping", {"id": 0, "changes": {"curve": 0}}, "expected float >= 0.01"),
        ("mapping", {"id": 0, "changes": {"signal": "levle"}}, "there is no signal"),
        ("mapping", {"id": 0, "changes": {"osc": "port"}}, "'port' is not an OSC target"),
        ("mapping", {"id": 0, "changes": {"jsonl": "log"}}, "'jsonl' belongs at the top"),
        ("mapping", {"id": 7, "changes": {"curve": 2}}, "that mapping has been removed"),
        ("mapping", {"id": 0, "changes": None, "revision": -1}, "the settings have just changed"),
        ("signal", {"name": "heat", "changes": {"formula": "level +"}}, "signal heat: cannot read"),
        ("signal", {"name": "a]\n[b", "changes": {"formula": "1"}}, "'a]\\n[b' cannot be"),
    ]:
        assert page.ask(kind, **fields).startswith(complaint)
    assert page.tables == before
    page.send("save", file="other.toml")
    assert "unknown field" in page.next("refusal")["reason"]


def test_no_value_in_any_key_stops_the_show_or_spoils_the_file(editing, config):
    page = editing(config)
    values = [None, "", "2", "é\x1b\n", -1, 0.5, 10**400, 1e300, [0, 0], [-1e9, 10**30]]
    keys = set(MappingTable.__struct_fields__) - {"osc", "midi"}  # Those would open something.
    for key, value in product(sorted(keys), values):
        assert "that failed" not in (page.ask("mapping", id=0, changes={key: value}) or "")
    for key, value in product(SignalTable.__struct_fields__, values):
        page.ask("signal", name="heat", changes={"formula": "1", key: value})
    assert page.ask("save") is None
    assert resolve({}, config).mapping == page.show.session.settings.mapping
    page.send("mapping", id=0, revision=0, changes={"midi": "\0"})
    assert page.next("refusal")["reason"].startswith("not a command")


def test_saving_keeps_the_file_as_it_was_written(editing, config, tmp_path):
    written = b"\xef\xbb\xbf" + config.read_bytes().replace(b"\n", b"\r\n")
    config.write_bytes(written)
    config.chmod(0o640)
    page = editing(config)
    page.ask("mapping", id=0, changes={"range": [1, 2.5]})
    assert config.read_bytes() == written
    assert page.ask("save") is None
    assert config.read_bytes() == written.replace(b"[0, 127] #", b"[1, 2.5] #")
    assert sys.platform == "win32" or stat.S_IMODE(config.stat().st_mode) == 0o640
    assert (os.listdir(tmp_path), page.tables["is_saved"]) == (["show.toml"], True)  # noqa: PTH208


def test_edits_go_where_the_mappings_live(editing, config):
    page, about = editing(config), '"""\n[[mapping]]\x1b\x7f <b>\\'
    page.choose("ballad")
    assert not page.tables["is_in_preset"]
    page.ask("mapping", id=1, changes=None)
    page.choose("blues")
    assert page.ask("signal", name="heat", changes={"formula": "level", "about": about}) is None
    assert page.ask("mapping", id=0, changes={"signal": "heat"}) is None
    assert "no signal or channel 'heat'" in page.ask("signal", name="heat", changes=None)
    assert page.ask("save") is None
    saved = tomllib.loads(config.read_text())
    assert [table["address"] for table in saved["mapping"]] == ["/a"]
    assert saved["preset"]["blues"] == {
        "mapping": [{"signal": "heat", "address": "/strobe"}],
        "signal": {"heat": {"formula": "level", "about": about}},
    }


def test_an_edit_that_would_break_another_preset_is_refused(editing, config):
    config.write_text(config.read_text().replace("silence = 30", 'signal.own.formula = "1"'))
    page = editing(config)
    page.choose("ballad")
    assert page.ask("mapping", id=0, changes={"signal": "own"}).startswith("with no preset, ")


def test_what_a_text_editor_saves_is_never_lost(editing, config):
    page, text = editing(config), config.read_text()
    page.ask("mapping", id=0, changes={"curve": 2})

    config.write_text(broken := f"silence = \n{text}")
    assert "changed elsewhere" in page.ask("save")
    assert config.read_text() == broken

    config.write_text(text := f"silence = 5\n{text}")
    page.next("setup", lambda setup: setup["changed"] == ["silence"])
    assert page.ask("save") is None
    text = text.replace("played.\n", "played.\ncurve = 2\n")
    assert config.read_text() == text

    page.ask("mapping", id=0, changes={"curve": 3})
    config.write_text(text.replace("/b", "/c"))
    page.until(lambda tables: tables["was_overruled"])
    assert [(t["address"], t["curve"]) for _, t in page.tables["mappings"]] == [
        ("/a", 2),
        ("/c", 1),
    ]


def test_a_saved_file_is_not_held_up_by_an_edit_that_it_breaks(editing, config):
    text = config.read_text()
    config.write_text(f'{text}\n[signal.own]\nformula = "1"\n')
    page = editing(config)
    page.ask("mapping", id=0, changes={"signal": "own"})
    config.write_text(text)
    page.until(lambda tables: tables["was_overruled"] and not tables["own_signals"])


def test_the_midi_outputs_are_offered(editing, jack):
    page = editing(midi_api="jack")
    with jack.open_input("in", virtual=True, client_name="Synth"):
        page.send("ports")
        assert page.next("ports")["outputs"] == ["Synth:in"]


def test_a_watcher_sees_no_settings(editing, config, monkeypatch):
    page = editing(config)
    monkeypatch.setattr(server, "may_play", lambda *_: False)  # As on another machine.
    early = page.join()
    receive(early.socket, "hello")
    config.write_text('secret = "hush"')
    page.next("setup", lambda setup: "secret" in str(setup["mistake"]))
    for watcher in (early, page.join()):
        watcher.send("editor")
        seen = [watcher.socket.recv(PATIENCE)]
        eventually(lambda: seen.append(watcher.socket.recv(PATIENCE)) or "refusal" in seen[-1])  # noqa: B023
        assert "has a mistake" in str(seen)
        assert not any(word in str(seen) for word in ("secret", "show.toml", '"tables"'))
