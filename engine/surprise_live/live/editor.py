"""Edits a running show's settings for a plugin, and saves them. See plugins/editing.py."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from surprise_live import limits
from surprise_live.errors import SurpriseError, reason
from surprise_live.live import edits
from surprise_live.live.rack import Rack
from surprise_live.live.settings import Layers, tidy_table
from surprise_live.live.settings_file import Watcher
from surprise_live.live.signal_sender import SignalSender
from surprise_live.mailbox import Mailbox
from surprise_live.messages import SignalInfo
from surprise_live.plugins.editing import Answer, Draft, Editing
from surprise_live.signals.bank import SignalBank
from surprise_live.signals.tables import SignalSettings

if TYPE_CHECKING:
    from surprise_live.live.show import Show

MOST_EDITS = 512


class Editor(Editing):
    """Whatever changes the show waits as an errand for its main thread."""

    def __init__(
        self, show: "Show", rack: Rack, signals: SignalSender, watcher: Watcher | None
    ) -> None:
        self._show, self._rack, self._signals, self._watcher = show, rack, signals, watcher
        self._errands: Mailbox[Callable[[], None]] = Mailbox()
        self._drafted: tuple[Layers, Draft] | None = None

    @property
    def draft(self) -> Draft:
        layers, drafted = self._show.layers, self._drafted
        if drafted is None or drafted[0] is not layers:
            drafted = self._drafted = layers, self._describe(layers)
        return drafted[1]

    def edit(
        self,
        key: str,
        name: str | int | None,
        changes: Mapping[str, Any] | None,
        *,
        revision: int,
        beside: str = "",
    ) -> Future[str | int]:
        return self._later(lambda: self._edit(self._place(key, name, revision, beside), changes))

    def save(self) -> Future[None]:
        return self._later(self._save)

    def revert(self) -> Future[None]:
        return self._later(lambda: self._show.apply(self._show.layers.with_edits({})))

    def read_signals(self, voice: str | None) -> Future[dict[str, float] | None]:
        if not self._signals.is_wide:
            self._later(lambda: self._signals.widen(self._show.session.settings))
        future: Future[dict[str, float] | None] = Future()
        self._signals.run(partial(_fulfil, future, partial(self._signals.read_all, voice)))
        return future

    def ask_output(self, name: str, question: Callable[[Any], Answer]) -> Future[Answer | None]:
        future: Future[Answer | None] = Future()
        unit = self._rack.output(name)
        if unit and unit.outlet and not getattr(unit.plugin, "immediate", False):
            unit.outlet.run(partial(_fulfil, future, partial(question, unit.plugin)))
        else:
            future.set_result(None)
        return future

    def reconcile(self, layers: Layers) -> Layers:
        """For a file that was saved elsewhere: drop the edits if it cannot be played with them."""
        try:
            if layers.edits:
                self._rehearse(layers)
        except SurpriseError:
            return layers.overruling({})
        return layers

    def run_errands(self) -> None:
        for _ in range(self._errands.backlog):
            if errand := self._errands.take():
                errand()

    def _later(self, work: Callable[[], Answer]) -> Future[Answer]:
        future: Future[Answer] = Future()
        self._errands.post(partial(_fulfil, future, work))
        self._show.session.wishes.wake()
        return future

    def _place(self, key: str, name: str | int | None, revision: int, beside: str) -> edits.Place:
        layers = self._show.layers
        if revision != layers.revision:
            raise SurpriseError("the settings have just changed; look again, and repeat that")
        if isinstance(name, str):
            own = ("preset", layers.preset or "", key, name)
            is_own = edits.look_up(layers.tables, own) or edits.look_up(layers.file, own)
            is_new = edits.look_up(layers.tables, (key, name)) is None
            return own if is_own else (*(_scope(layers, beside) if is_new else ()), key, name)
        home = (*_scope(layers, key), key)
        if name is None:
            used = [int(place[-1]) for place in layers.edits if place[:-1] == home]
            return *home, max([*used, len(edits.look_up(layers.file, home) or ()) - 1]) + 1
        if name not in edits.numbered(layers.file, layers.edits, home):
            raise SurpriseError(f"that {key} has been removed; add another")
        return *home, name

    def _edit(self, place: edits.Place, changes: Mapping[str, Any] | None) -> str | int:
        show, layers = self._show, self._show.layers
        saved, table = edits.look_up(layers.file, place), None
        if changes is not None:
            merged = {**(layers.edits.get(place, saved) or {}), **changes}
            table = tidy_table(place, {k: x for k, x in merged.items() if x is not None})
        pending = {**layers.edits, place: table}
        if table == saved:
            del pending[place]
        if len(pending) > MOST_EDITS:
            raise SurpriseError(f"{MOST_EDITS} tables have been edited; save or revert them first")

        edited = layers.with_edits(pending)
        old, new = show.session.settings, edited.resolve()
        if (new[SignalSettings], new.readers()) != (old[SignalSettings], old.readers()):
            self._rehearse(edited)  # Too slow for a slider, which cannot upset another preset.
        show.apply(edited)
        return place[-1]

    def _save(self) -> None:
        from surprise_live.live import rewriting  # tomlkit is slow to import.

        layers = self._show.layers
        if not (layers.config and self._watcher):
            raise SurpriseError("this show has no settings file; start it with --config")
        if not layers.edits:
            return
        try:
            old = layers.config.read_bytes()
        except OSError as error:
            raise SurpriseError(
                f"cannot read {layers.config}: {reason(error)}; put it back, and save again"
            ) from error
        if _as_read(old) != layers.text:
            raise rewriting.changed_meanwhile(layers.config)
        new = rewriting.rewrite(old.decode(), layers.edits).encode()
        if len(new) > limits.SETTINGS_BYTES:
            raise SurpriseError("the settings file would be too large to read; remove something")
        saved = layers.with_edits({}).with_text(_as_read(new))
        self._rehearse(saved)
        rewriting.replace_file(layers.config, old, new)
        self._watcher.accept(saved.text)
        self._show.apply(saved)
        self._show.session.announce(f"saved {layers.config}")

    def _rehearse(self, layers: Layers) -> None:
        """Raise SurpriseError unless the show could start, and then go to any preset."""
        for each in sorted(layers.each_preset(), key=lambda each: each.preset != layers.preset):
            try:
                settings = each.resolve()
                SignalBank(settings)  # Never closed: a listener would save.
                self._rack.rehearse(settings)
            except SurpriseError as error:
                if each.preset == layers.preset:
                    raise
                where = f"in preset {each.preset}" if each.preset else "with no preset"
                raise SurpriseError(f"{where}, {error}") from error

    def _describe(self, layers: Layers) -> Draft:
        settings, bank, text = layers.resolve(), self._signals.bank, ""
        nodes = {name: node for name, node in bank.plan.nodes.items() if not node.request}
        lists = [(*_scope(layers, k), k) for k, x in settings.table().items() if type(x) is list]
        has_file = layers.config and self._watcher
        if layers.edits and not has_file:
            from surprise_live.live import rewriting

            with suppress(SurpriseError):  # A file from a pipe may be laid out in any way.
                text = rewriting.rewrite(layers.text, layers.edits)
        return Draft(
            settings,
            signals={
                name: SignalInfo(*node.range, node.about, name in bank.plan.labels)
                for name, node in nodes.items()
            },
            formulas={name: node.formula.text for name, node in nodes.items() if node.formula},
            numbers={
                str(home[-1]): list(map(int, edits.numbered(layers.file, layers.edits, home)))
                for home in lists
            },
            revision=layers.revision,
            file=layers.config.name if layers.config and has_file else None,
            preset=layers.preset,
            own_keys=list(edits.look_up(layers.file, ("preset", layers.preset or "")) or ()),
            is_saved=not layers.edits,
            text=text,
            was_overruled=layers.was_overruled,
        )


def _scope(layers: Layers, key: str) -> edits.Place:
    """The chosen preset if that sets the key, or else the top of the file."""
    preset = "preset", layers.preset or ""
    return () if edits.look_up(layers.file, (*preset, key)) is None else preset


def _as_read(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _fulfil(future: Future[Answer], work: Callable[[], Answer]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except SurpriseError as error:
            future.set_exception(error)
        except Exception as error:  # Nothing that is typed into a page may end the show.
            future.set_exception(SurpriseError(f"that failed: {reason(error)}; try another way"))
