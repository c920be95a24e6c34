"""Changes to single tables of a settings file, held apart from it until they are saved."""

from collections.abc import Iterator, Mapping
from typing import Any

Place = tuple[str | int, ...]  # Such as ("signal", "heat") or ("preset", "blues", "mapping", 2).
Table = Mapping[str, Any]
# The whole new table, or None to remove it. Numbers are those of the file, and then further ones.
Edits = Mapping[Place, Table | None]


def look_up(tables: Any, place: Place) -> Any:
    """None if there is nothing there."""
    for step in place:
        if isinstance(step, int):
            tables = dict(enumerate(as_list(tables)))
        tables = (tables or {}).get(step)
    return tables


def as_list(tables: Any) -> list[Any]:
    """A list of one may be written without brackets."""
    return tables if isinstance(tables, list) else [] if tables is None else [tables]


def numbered(file: Table, edits: Edits, home: Place) -> dict[str | int, Table]:
    """The tables of the list at `home`, as edited."""
    return _edit(dict(enumerate(as_list(look_up(file, home)))), edits, home)


def applied(file: Table, edits: Edits) -> dict[str, Any]:
    """A copy of the file's tables, as they would be once saved."""
    result = dict(file)
    for home, is_list in {place[:-1]: isinstance(place[-1], int) for place in edits}.items():
        parent: Any = result
        for step in home[:-1]:
            parent[step] = dict(parent[step])
            parent = parent[step]
        if is_list:
            parent[home[-1]] = list(numbered(file, edits, home).values())
        else:
            parent[home[-1]] = _edit(dict(look_up(file, home) or {}), edits, home)
    return result


def surviving(edits: Edits, old: Table, new: Table) -> Edits:
    """Those that still make sense once the file has changed. Where both changed, the file wins."""
    return {place: table for place, table in edits.items() if all(_is_same(place, old, new))}


def _is_same(place: Place, old: Table, new: Table) -> Iterator[bool]:
    watched = place[:-1] if isinstance(place[-1], int) else place  # Numbers shift together.
    yield look_up(old, watched) == look_up(new, watched)
    yield look_up(new, place[:-2]) is not None  # Its preset.


def _edit(tables: dict[str | int, Any], edits: Edits, home: Place) -> dict[str | int, Table]:
    tables |= {place[-1]: table for place, table in edits.items() if place[:-1] == home}
    return {name: table for name, table in tables.items() if table is not None}
