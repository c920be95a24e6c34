"""The server's side of the mapping editor. Only a client that may play ever gets here."""

import asyncio
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Annotated, TypeVar

from msgspec import Meta, Struct

from surprise_live.errors import SurpriseError
from surprise_live.messages import SignalInfo
from surprise_live.plugins import Host
from surprise_live.toolkit.outputs import (
    Draft,
    Editing,
    Port,
    SignalSettings,
    SignalTable,
    is_instrument,
)
from surprise_plugins.outputs.mapping import Activity, Mappings
from surprise_plugins.outputs.settings import (
    MappingSettings,
    MappingTable,
    MidiOutSettings,
    OscSettings,
)

MOST_MAPPINGS = 128
_MOST_WAITING = 64
_READING_SECONDS = 1 / 20
_LISTING_SECONDS = 10.0
_PATIENCE_SECONDS = 2.0  # For a reading. The show may be busy loading a model.
# The start of a mistake that names a table and perhaps a key, as in "options: mapping[2].curve: ".
_WHERE = re.compile(r"^(?:(?:options|.*?: preset\.[\w-]+): )?(?:(?:mapping|signal)\b\S*: )?")

_Text = Annotated[str, Meta(max_length=2000, pattern=r"\A[^\x00]*\Z")]  # No system call takes NUL.
_Pair = Annotated[list[int | float], Meta(min_length=2, max_length=2)]
_Changes = Annotated[dict[_Text, _Text | int | float | _Pair | None], Meta(max_length=32)]
Answer = TypeVar("Answer")


class EditorCommand(Struct, kw_only=True, forbid_unknown_fields=True):
    """Each gets one `edited` in reply, in order."""


class Watch(EditorCommand, tag="editor"):
    open: bool = True
    voice: str | None = None  # Whose signals to read.


class EditMapping(EditorCommand, tag="mapping"):
    revision: int
    changes: _Changes | None  # None removes it.
    id: int | None = None  # None adds one.


class EditSignal(EditorCommand, tag="signal"):
    revision: int
    changes: _Changes | None
    name: _Text


class Wiggle(EditorCommand, tag="wiggle"):
    id: int | None = None


class ListPorts(EditorCommand, tag="ports"):
    pass


class Save(EditorCommand, tag="save"):
    pass


class Revert(EditorCommand, tag="revert"):
    pass


Command = Watch | EditMapping | EditSignal | Wiggle | ListPorts | Save | Revert


class Edited(Struct, tag="edited"):
    mistake: str | None = None
    id: str | int | None = None


class Ports(Struct, tag="ports"):
    outputs: list[str]


class Tables(Struct, tag="tables"):
    """All that the editor shows of the settings."""

    revision: int
    mappings: list[tuple[int, MappingTable]]
    own_signals: dict[str, SignalTable]
    signals: dict[str, SignalInfo]
    formulas: dict[str, str]
    voices: list[str]
    osc: list[str | int]
    midi_out: str | None
    file: str | None
    preset: str | None
    is_in_preset: bool
    is_saved: bool
    text: str
    was_overruled: bool


class Readings(Struct, tag="readings"):
    voice: str | None
    values: dict[str, float]
    sent: dict[int, float | None]
    wiggled: int | None


class Editor:
    """One client's. It lives on the server's loop, and never makes that wait."""

    def __init__(self, host: Host, write: Callable[[Struct], None]) -> None:
        self._host, self._write = host, write
        self._voice: str | None = None
        self._watching: asyncio.Task[None] | None = None
        self._draft: Draft | None = None
        self._is_wiggling = False
        self._commands: asyncio.Queue[EditorCommand] = asyncio.Queue(_MOST_WAITING)
        self._obeying: asyncio.Task[None] | None = None
        self._listing: asyncio.Task[None] | None = None

    @property
    def _editing(self) -> Editing:
        assert self._host.editing, "clients are let in only once the show has started"
        return self._host.editing

    def take(self, command: EditorCommand) -> None:
        """It waits its turn, so that the same client's notes need not."""
        if self._commands.full():
            raise SurpriseError("too many edits are waiting; let each be answered before the next")
        self._commands.put_nowait(command)
        self._obeying = self._obeying or asyncio.create_task(self._obey())

    def leave(self) -> None:
        if self._obeying:
            self._obeying.cancel()
        self._close()

    async def _obey(self) -> None:
        while True:
            try:
                reply = Edited(id=await self._carry_out(await self._commands.get()))
            except SurpriseError as error:
                reply = Edited(mistake=_WHERE.sub("", str(error)))
            if self._watching:
                self._send_tables()
            self._write(reply)

    def _close(self) -> None:
        if self._watching:
            self._watching.cancel()
        if self._is_wiggling:
            self._editing.ask_output("mapping", lambda output: output.wiggle(None))
        self._watching, self._draft, self._is_wiggling = None, None, False

    async def _carry_out(self, command: EditorCommand) -> str | int | None:
        editing = self._editing
        match command:
            case Watch(open=False):
                self._close()
            case Watch(voice=voice):
                self._voice = voice
                self._watching = self._watching or asyncio.create_task(self._watch())
            case ListPorts():
                if not self._listing or self._listing.done():  # Slow, so edits do not wait.
                    self._listing = asyncio.create_task(self._list_ports())
            case EditMapping(id=None) if len(editing.draft.numbers["mapping"]) >= MOST_MAPPINGS:
                raise SurpriseError(f"the editor holds {MOST_MAPPINGS} mappings; remove one")
            case EditMapping(id=number, changes=changes, revision=revision):
                edit = editing.edit("mapping", number, changes, revision=revision)
                return await asyncio.wrap_future(edit)
            case EditSignal(name=name, changes=changes, revision=revision):
                edit = editing.edit("signal", name, changes, revision=revision, beside="mapping")
                return await asyncio.wrap_future(edit)
            case Wiggle(id=number):
                numbers = editing.draft.numbers["mapping"]
                place = numbers.index(number) if number in numbers else None
                self._is_wiggling = place is not None
                editing.ask_output("mapping", lambda output: output.wiggle(place))
            case Save():
                await asyncio.wrap_future(editing.save())
            case Revert():
                await asyncio.wrap_future(editing.revert())
        return None

    async def _watch(self) -> None:
        last = None
        while True:
            draft, voice = self._send_tables(), self._voice
            values = await _soon(self._editing.read_signals(voice))
            activity = await _soon(self._editing.ask_output("mapping", Mappings.activity))
            sent, wiggled = activity or Activity([], None)
            numbers = draft.numbers["mapping"]
            if draft is self._editing.draft and len(sent) in (0, len(numbers)):
                if values is None:
                    values = last.values if last and last.voice == voice else {}
                wiggled = None if wiggled is None else numbers[wiggled]
                readings = Readings(voice, values, dict(zip(numbers, sent, strict=False)), wiggled)
                if readings != last:
                    self._write(last := readings)
            await asyncio.sleep(_READING_SECONDS)

    async def _list_ports(self) -> None:
        self._write(Ports(await asyncio.to_thread(_midi_outputs, self._host.settings.midi_api)))

    def _send_tables(self) -> Draft:
        draft = self._editing.draft
        if draft is not self._draft:
            self._draft = draft
            self._write(_tables(draft))
        return draft


def _midi_outputs(api: str | None) -> list[str]:
    """Asked of another process, since a MIDI driver can hang or crash whoever calls it."""
    command = [sys.executable, "-P", "-m", "surprise_live", "ports", "--only-midi"]
    command += ["--midi-api", api] if api else []
    try:
        listing = subprocess.run(command, capture_output=True, timeout=_LISTING_SECONDS).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    names = map(str.strip, listing.decode(errors="replace").partition("Outputs:")[2].splitlines())
    return [name for name in names if name not in ("", "(none)") and is_instrument(Port(name))]


def _tables(draft: Draft) -> Tables:
    settings = draft.settings
    mappings = zip(draft.numbers["mapping"], settings[MappingSettings].mapping, strict=True)
    return Tables(
        revision=draft.revision,
        mappings=list(mappings),
        own_signals=settings[SignalSettings].signal,
        signals=dict(draft.signals),
        formulas=dict(draft.formulas),
        voices=[rule.name for rule in settings.voice],
        osc=settings[OscSettings].osc,
        midi_out=settings[MidiOutSettings].midi_out,
        file=draft.file,
        preset=draft.preset,
        is_in_preset="mapping" in draft.own_keys,
        is_saved=draft.is_saved,
        text=draft.text,
        was_overruled=draft.was_overruled,
    )


async def _soon(future: Future[Answer]) -> Answer | None:
    with suppress(TimeoutError):
        return await asyncio.wait_for(asyncio.wrap_future(future), _PATIENCE_SECONDS)
    return None
