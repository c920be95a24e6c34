"""How a plugin changes the tables of a running show's settings, and saves them."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any, NamedTuple, Protocol, TypeVar

from surprise_live.messages import SignalInfo
from surprise_live.settings import Settings

Answer = TypeVar("Answer")


class Draft(NamedTuple):
    """The settings in force, with whatever has been edited and not yet saved."""

    settings: Settings
    signals: Mapping[str, SignalInfo]  # Every signal and channel, sent or not.
    formulas: Mapping[str, str]  # Of those that have one.
    # For each list of tables, such as `mapping`: what `edit` calls each table.
    numbers: Mapping[str, list[int]]
    revision: int  # The numbers hold for as long as this stays the same.
    file: str | None  # The name of the file that `save` writes, if there is one.
    preset: str | None
    own_keys: list[str]  # Those that the preset sets, and in which it is edited.
    is_saved: bool
    text: str  # With no file: the edits, as TOML.
    was_overruled: bool  # The file was saved elsewhere, and that undid an edit.


class Editing(Protocol):
    """Safe from any thread. Nothing waits: a refusal is a SurpriseError in the Future."""

    @property
    def draft(self) -> Draft:
        """The same object until something changes."""

    def edit(
        self,
        key: str,
        name: str | int | None,
        changes: Mapping[str, Any] | None,
        *,
        revision: int,
        beside: str = "",
    ) -> Future[str | int]:
        """Change some keys of one table, such as `[signal.NAME]` or a `[[mapping]]`, at once.

        A key of None is removed, and so is the table if `changes` is None. With no `name`, a table
        is added to a list. A new named table goes in the chosen preset if the key `beside` is set
        there. Gives the table's name or number.
        """

    def save(self) -> Future[None]:
        """Write the edits into the settings file, leaving the rest of it as it is."""

    def revert(self) -> Future[None]:
        """Undo every edit that has not been saved."""

    def read_signals(self, voice: str | None) -> Future[dict[str, float] | None]:
        """Each of the draft's signals that is known now, or None while notes are waiting."""

    def ask_output(self, name: str, question: Callable[[Any], Answer]) -> Future[Answer | None]:
        """Call `question` with a running output, on its thread. None if it is not running."""
