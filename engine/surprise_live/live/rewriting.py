"""Writes edits into a settings file, and leaves every other byte of it alone.

tomlkit edits one table at a time. Given a whole file, it would gather `[[mapping]]` tables that
stand apart, and would remove the comment above a table along with the table before it.
"""

import json
import os
import shutil
import tempfile
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from surprise_live.errors import SurpriseError, reason
from surprise_live.live.edits import Edits, Place, Table, applied, as_list, look_up

_BOM = "\ufeff"


@dataclass(eq=False)
class _Section:
    """A header and the keys under it, with every line ending as it was."""

    place: Place
    header: str
    body: str = ""
    after: str = ""  # Blank lines and comments, which introduce whatever comes next.


def rewrite(text: str, edits: Edits) -> str:
    r"""The text with these edits. Comments on lines of their own stay, whatever is removed.

    >>> rewrite("[[mapping]]\ncurve = 2 # Gently\n", {("mapping", 0): {"curve": 3}})
    '[[mapping]]\ncurve = 3 # Gently\n'
    """
    bom, text = (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)
    with suppress(tomllib.TOMLDecodeError, TOMLKitError, LookupError):
        file = tomllib.loads(text)
        # Removals come last, and from the end, so that numbers keep their meaning.
        removals = [p for p in edits if edits[p] is None and look_up(file, p) is not None]
        removals.sort(key=lambda p: p[-1] if isinstance(p[-1], int) else 0, reverse=True)
        for place, table in edits.items():
            text = text if table is None else _Document(text).put(place, table)
        for place in removals:
            text = _Document(text).remove(place)
        if _meaning(tomllib.loads(text), edits) == _meaning(applied(file, edits), edits):
            return bom + text
    raise SurpriseError(
        "cannot save into the settings file as it is laid out; "
        "give each mapping and signal a [table] of its own, and save again"
    )


def replace_file(path: Path, old: bytes, new: bytes) -> None:
    """In one step, with the same permissions, and only if the file still holds `old`."""
    real = Path(os.path.realpath(path))  # A link stays a link.
    try:
        if not os.access(real, os.W_OK):
            raise SurpriseError(f"{path} is read-only; allow writing to it, and save again")
        # The folder is private, since the file may hold the token.
        with tempfile.TemporaryDirectory(prefix=f".{real.name}.", dir=real.parent) as folder:
            with (partial := Path(folder, "partial")).open("wb") as file:
                file.write(new)
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError, LookupError):  # Only root may give a file away.
                shutil.chown(partial, group=real.stat().st_gid)
                shutil.chown(partial, user=real.stat().st_uid)
            shutil.copymode(real, partial)
            if real.read_bytes() != old:
                raise changed_meanwhile(path)
            partial.replace(real)
    except OSError as error:
        raise SurpriseError(f"cannot write {path}: {reason(error)}; check its folder") from error


def changed_meanwhile(path: Path) -> SurpriseError:
    return SurpriseError(
        f"{path} has been changed elsewhere and is not in force yet; "
        "correct any mistake in it, and save again"
    )


class _Document:
    """For one change. Each method returns the new text."""

    def __init__(self, text: str) -> None:
        self._tables = tomllib.loads(text)
        self._newline = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
        self._lacks_ending = bool(text) and not text.endswith("\n")
        self._sections = _split(text + self._newline * self._lacks_ending)

    def put(self, place: Place, table: Table) -> str:
        if (old := look_up(self._tables, place)) is None:
            return self._add(place, table)
        section, document, target = self._open(place)
        for key in old.keys() - table.keys():
            del target[key]
        for key, value in table.items():
            if old.get(key) != _plain(value):
                target[key] = _item(value)
        return self._close(section, document)

    def remove(self, place: Place) -> str:
        home, section = place[:-1], self._holder(place)
        is_lone = section.place == home and isinstance(place[-1], int)  # [mapping]
        if section.place == place or is_lone:
            lines = section.body.splitlines(keepends=True)
            section.header, section.body = "", "".join(filter(_is_comment, lines))
            if not section.body:
                section.after = section.after.removeprefix(self._newline)
        else:
            section, document, tables = self._open(home)
            if isinstance(place[-1], int) and not isinstance(tables, list):
                _descend(document, home[len(section.place) : -1])[home[-1]] = []
            else:
                del tables[place[-1]]
            self._close(section, document)
        return _Document(self._text())._keep_preset(place)

    def _keep_preset(self, removed: Place) -> str:
        """A preset that lost its last table must still exist, and not inherit another list."""
        preset, key, is_list = removed[:-2], str(removed[-2]), isinstance(removed[-1], int)
        kept = removed[:-1] if is_list else preset
        if not preset or look_up(self._tables, kept) is not None:
            return self._text()
        if self._holder(preset).place != preset and not self._is_inline(preset):
            self._insert(_Section(preset, _header(preset) + self._newline), preset)
        section, document, target = self._open(preset)
        target.update({key: []} if is_list else {})
        return self._close(section, document)

    def _add(self, place: Place, table: Table) -> str:
        home, is_list = place[:-1], isinstance(place[-1], int)
        if is_list and self._is_inline(home):
            section, document, parent = self._open(home[:-1])
            if parent[home[-1]] == [] and section.place == home[:-1]:
                del parent[home[-1]]  # `mapping = []` gives way to tables.
                return _Document(self._close(section, document))._add(place, table)
            if not isinstance(parent[home[-1]], list):
                parent[home[-1]] = _item([parent[home[-1]].unwrap()])
            parent[home[-1]].append(_item(table))
            return self._close(section, document)

        lines = [f"{tomlkit.key(key).as_string()} = {_toml(x)}" for key, x in table.items()]
        if is_list and (lone := self._holder(home)).place == home:  # From [mapping] to [[mapping]].
            lone.header = lone.header.replace("[", "[[", 1).replace("]", "]]", 1)
        header = f"[{_header(home)}]" if is_list else _header(place)
        body = "".join(line + self._newline for line in lines)
        self._insert(_Section(place, header + self._newline, body), home)
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads(text := self._text())
            return text
        # Its parent is written in braces, so it must be too.
        self._sections = [each for each in self._sections if each.place != place]
        section, document, parent = self._open(home[:-1])
        if home[-1] not in parent:
            parent[home[-1]] = _item([table] if is_list else {place[-1]: table})
        else:
            parent[home[-1]][place[-1]] = _item(table)
        return self._close(section, document)

    def _insert(self, new: _Section, home: Place) -> None:
        """After the last of its kind, or else of its preset, or else of all but the presets."""
        sections, scope = self._sections, home[:2] if home[0] == "preset" else ()
        kin = [each for each in sections if each.place[: len(home)] == home]
        kin = kin or [each for each in sections if scope and each.place[:2] == scope]
        kin = kin or [each for each in sections if scope or each.place[:1] != ("preset",)]
        last = kin[-1]
        # Comments that follow a table with no gap are its own, unless they touch the next header.
        own = "".join(takewhile(_is_comment, last.after.splitlines(keepends=True)))
        own = "" if own == last.after and last is not sections[-1] else own
        new.after = last.after[len(own) :]
        if last is not sections[-1] and not new.after.startswith(self._newline):
            new.after = self._newline + new.after
        last.after = own + self._newline * bool(last.header + last.body + own)
        sections.insert(sections.index(last) + 1, new)

    def _holder(self, place: Place) -> _Section:
        """The section in which a place is written."""
        above = [each for each in self._sections if each.place == place[: len(each.place)]]
        return max(above, key=lambda each: len(each.place))

    def _is_inline(self, place: Place) -> bool:
        section = self._holder(place)
        rest = place[len(section.place) :]
        return bool(rest) and look_up(tomllib.loads(section.body), rest) is not None

    def _open(self, place: Place) -> tuple[_Section, tomlkit.TOMLDocument, Any]:
        section = self._holder(place)
        document = tomlkit.parse(section.body)
        return section, document, _descend(document, place[len(section.place) :])

    def _close(self, section: _Section, document: tomlkit.TOMLDocument) -> str:
        section.body = document.as_string()
        if self._newline != "\n":  # tomlkit ends the lines that it adds as Unix does.
            section.body = section.body.replace("\r\n", "\n").replace("\n", self._newline)
        return self._text()

    def _text(self) -> str:
        text = "".join(each.header + each.body + each.after for each in self._sections)
        return text.removesuffix(self._newline) if self._lacks_ending else text


def _split(text: str) -> list[_Section]:
    sections, counts = [_Section((), "")], dict[Place, int]()
    statement = ""
    for line in text.split("\n")[:-1]:
        statement += line + "\n"
        try:
            parsed: Any = tomllib.loads(statement)
        except tomllib.TOMLDecodeError:
            continue  # An array or a string goes on.
        last = sections[-1]
        if not parsed:
            last.after += statement
        elif statement.lstrip().startswith("["):
            place: Place = ()
            while parsed and isinstance(parsed, dict):
                [(key, parsed)] = parsed.items()
                place += (key,)
            if isinstance(parsed, list):
                counts[place] = counts.get(place, -1) + 1
                place += (counts[place],)
            sections.append(_Section(place, statement))
        else:
            last.body, last.after = last.body + last.after + statement, ""
        statement = ""
    return sections


def _descend(tables: Any, steps: Place) -> Any:
    for step in steps:
        is_lone = isinstance(step, int) and not isinstance(tables, list)
        tables = tables if is_lone else tables[step]
    return tables


def _header(place: Place) -> str:
    return f"[{'.'.join(tomlkit.key(str(step)).as_string() for step in place)}]"


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _item(value: Any) -> Any:
    return tomlkit.value(_toml(value))


def _toml(value: Any) -> str:
    """JSON's numbers and strings are TOML's too. tomlkit has escapes that Python cannot read."""
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(key).as_string()} = {_toml(x)}" for key, x in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _plain(value: Any) -> Any:
    return json.loads(json.dumps(value))


def _meaning(tables: dict[str, Any], edits: Edits) -> Any:
    """What the edited parts of a file mean, however they are written, along with the rest."""
    for place in edits:
        parent, key = look_up(tables, place[:-2]), place[-2]
        if isinstance(place[-1], int) and (key in parent or len(place) == 2):
            parent[key] = as_list(parent.get(key))
        elif not isinstance(place[-1], int):
            parent.setdefault(key, {})
    return json.dumps(tables, sort_keys=True, default=str)
