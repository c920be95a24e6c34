"""Reads a settings file, and notices when it is saved."""

import re
import tomllib
from pathlib import Path
from typing import Any

from surprise_live import limits
from surprise_live.errors import SurpriseError, reason
from surprise_live.live.typed import BACKSLASH_REMEDY

FORMAT_VERSION = 1

# What a word processor or a web page leaves in a line that looks right.
_LOOKALIKES = {
    "[\u2018\u2019\u201c\u201d\u201e]": "curly quotes; type straight ones",
    "[\u00a0\u2000-\u200b\u202f\u3000]": "a special space; type an ordinary one",
}


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limits.SETTINGS_BYTES + 1)
    except UnicodeDecodeError as error:
        raise SurpriseError(f"{path} is not UTF-8 text; save it again as UTF-8") from error
    except OSError as error:
        raise SurpriseError(f"cannot read {path}: {reason(error)}; check the path") from error
    if len(text) > limits.SETTINGS_BYTES:
        raise SurpriseError(f"{path} is larger than any settings file; check the path")
    return text


def parse(text: str, path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SurpriseError(f"cannot read {path}: {_diagnose(text, reason(error))}") from error
    version = table.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SurpriseError(f"{path} is for a newer surprise-live; upgrade to use it")
    return table


class Watcher:
    """An editor may empty or remove the file while saving, so a text counts once it has settled."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._in_force: str = text
        self._last_seen: str | None = text

    def poll(self) -> str | None:
        """The file's new text, once. Raises SurpriseError, once, if it stays unreadable."""
        failure = None
        try:
            text = read_text(self._path)
        except SurpriseError as error:
            text, failure = f"\0{error}", error
        has_settled, self._last_seen = text == self._last_seen, text
        if not has_settled or text == self._in_force:
            return None
        self._in_force = text
        if failure:
            raise failure
        return text

    def accept(self, text: str) -> None:
        """The show has written this itself."""
        self._in_force = self._last_seen = text

    def forget(self) -> None:
        """Give the text again even if it is the same: a file that it names may have changed."""
        self._in_force = "\0"


def _diagnose(text: str, problem: str) -> str:
    place = re.search(r"line (\d+)", problem)
    lines = text.split("\n")
    line = lines[int(place[1]) - 1] if place else lines[-1]
    for characters, cause in _LOOKALIKES.items():
        if re.search(characters, line):
            return f"line {place[1] if place else len(lines)} has {cause}, in a plain-text editor"
    return f"{problem}; {BACKSLASH_REMEDY if chr(92) in line else 'correct the file'}"
