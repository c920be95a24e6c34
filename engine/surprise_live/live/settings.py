"""From options, a settings file and a recording to Settings, for every command alike."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar, cast

import msgspec
from msgspec import Meta, inspect

from surprise_live.errors import SurpriseError, suggest
from surprise_live.live import settings_file
from surprise_live.live.edits import Edits, Place, applied, surviving
from surprise_live.live.sections import Presets, fields, hints, sections
from surprise_live.live.typed import Tidier
from surprise_live.scoring import Scoring
from surprise_live.settings import Settings

Shape = TypeVar("Shape")
Keys = Mapping[str, Any]

_PROGRAM = Annotated[int, Meta(ge=1, le=128)]


def resolve(options: Keys, config: Path | None = None, recorded: Scoring | None = None) -> Settings:
    """Options override the settings file, which overrides a recording's settings."""
    return Layers.read(options, config).replaying(recorded).resolve()


def convert(table: Any, shape: type[Shape], where: str) -> Shape:
    """Check a table as people type it against `shape`. An error names the key and the remedy."""
    tidied = Tidier(where, fields()).value(table, inspect.type_info(shape))
    return cast(Shape, _check(tidied, shape, where))


@dataclass(frozen=True)
class Layers:
    """Where settings come from. Each field overrides those before it."""

    defaults: Keys = field(default_factory=dict)  # A command's own.
    recorded: Keys = field(default_factory=dict)
    file: Keys = field(default_factory=dict)
    edits: Edits = field(default_factory=dict)  # To the file, and not yet saved.
    options: Keys = field(default_factory=dict)
    preset: str | None = None
    turned: Keys = field(default_factory=dict)  # Parameters, by a knob, OSC or the page.

    config: Path | None = None
    text: str = ""  # Of the file.
    revision: int = 0  # Counts changes of the file's tables, and of the preset.
    was_overruled: bool = False  # The last save of the file undid an edit.

    @cached_property
    def tables(self) -> Keys:
        """The file's, with the edits."""
        return applied(self.file, self.edits)

    @classmethod
    def read(cls, options: Keys, config: Path | None = None, **defaults: Any) -> Self:
        layers = cls(defaults, options=_tidy(options, Tidier("options", ())), config=config)
        if config:
            layers = layers.with_text(settings_file.read_text(config))
        first = {**layers.file, **layers.options}.get("first_preset")
        return layers.with_preset(first) if first else layers

    def with_text(self, text: str) -> Self:
        """With the settings file saved anew. What it changes is no longer as a knob left it."""
        assert self.config
        file = _read_tables(settings_file.parse(text, self.config), self.config)
        preset = self.preset if self.preset in file.get("preset", ()) else None
        saved = replace(self, file=file, preset=preset, text=text, turned={})
        saved = replace(saved, revision=self.revision + (file != self.file))
        saved = saved.overruling(surviving(self.edits, self.file, file))
        before, after = replace(self, turned={})._merged(), saved._merged()
        turned = {key: x for key, x in self.turned.items() if before.get(key) == after.get(key)}
        return replace(saved, turned=turned)

    def with_preset(self, name: str | None) -> Self:
        presets = self.file.get("preset", {})
        if name is not None and name not in presets:
            raise no_such_preset(name, presets)
        turned = {key: x for key, x in self.turned.items() if key not in presets.get(name, ())}
        revision = self.revision + (name != self.preset)
        return replace(self, preset=name, turned=turned, revision=revision)

    def with_edits(self, edits: Edits) -> Self:
        return replace(self, edits=edits, was_overruled=False)

    def overruling(self, kept: Edits) -> Self:
        """Without the edits that the saved file contradicts."""
        return replace(self, edits=kept, was_overruled=kept != self.edits)

    def turning(self, key: str, value: float) -> Self:
        return replace(self, turned={**self.turned, key: value})

    def replaying(self, recorded: Scoring | None) -> Self:
        """For a recording with these settings or, with None, for any other file."""
        return replace(self, recorded=msgspec.to_builtins(recorded) if recorded else {})

    def following(self, change: Keys) -> Self:
        """After a recording's Change."""
        return replace(self, recorded={**self.recorded, **change})

    def each_preset(self) -> Iterator[Self]:
        """With no preset chosen, and then with each."""
        return (self.with_preset(name) for name in (None, *self.file.get("preset", ())))

    def resolve(self) -> Settings:
        where = f"{self.config}: preset.{self.preset}" if self.preset else "options"
        given = self._merged()
        settings = _settings(given, where)
        for section in settings.sections.values():
            if implied := section.implies(settings, given):
                settings = _settings(given := {**given, **implied}, where)
        for section in settings.sections.values():
            section.check(settings)
        return settings

    def check_tables(self, running: Collection[str]) -> None:
        """Refuse a `[plugin.NAME]` table that no preset uses, given the plugins that may run."""
        tables, used = set[str](), set(running)
        for layers in self.each_preset():
            keys = layers._merged()
            tables.update(keys.get("plugin", ()))
            # A table named like a key is its plugin's, even while that key turns it off.
            used.update(keys, *(keys.get(kind, ()) for kind in ("listen", "output", "source")))
        for name in sorted(tables - used):
            remedy = suggest(name, used - fields().keys(), "start that plugin, or remove the table")
            raise SurpriseError(
                f"{self.config or 'options'}: nothing uses [plugin.{name}]; {remedy}"
            )

    def _merged(self) -> dict[str, Any]:
        keys = {**self.defaults, **self.recorded, **self.tables, **self.options}
        chosen = self.tables.get("preset", {}).get(self.preset, {})
        return {**_overlay(keys, chosen), **self.turned}


def no_such_preset(name: object, presets: Collection[str]) -> SurpriseError:
    remedy = suggest(str(name), presets) if presets else "add [preset.NAME] to the settings file"
    return SurpriseError(f"there is no preset {name!r}; {remedy}")


def tidy_table(place: Place, table: Keys) -> Keys:
    """One table of a list or of a group, with the checks that it would get in a file."""
    key, name = str(place[-2]), place[-1]
    tables = [table] if isinstance(name, int) else {name: table}
    tidied = _tidy({key: tables}, Tidier("", fields()))[key]
    return cast(Keys, tidied[0 if isinstance(name, int) else name])


def _read_tables(table: Keys, path: Path) -> dict[str, Any]:
    """Checked alone, so that a fault is blamed on the file."""
    file = _tidy(table, Tidier(str(path), fields(), path.parent))
    _settings(file, str(path))
    programs = set()
    for name, typed in file.get("preset", {}).items():
        where = f"{path}: preset.{name}"
        keys = {key: value for key, value in typed.items() if key != "program"}
        preset = file["preset"][name] = _tidy(keys, Tidier(where, fields(), path.parent))
        for key in preset:
            if key in Presets.__struct_fields__ or hints(fields()[key]).get("needs_restart"):
                raise SurpriseError(f"{where}: {key} cannot change in a show; set it at the top")
        _settings(_overlay(file, preset), where)
        if "program" in typed:
            preset["program"] = _check(typed["program"], _PROGRAM, f"{where}.program")
            if preset["program"] in programs:
                raise SurpriseError(f"{where}: program {typed['program']} is taken; choose another")
            programs.add(preset["program"])
    return file


def _tidy(table: Keys, tidier: Tidier) -> dict[str, Any]:
    keys = tidier.table(table, {key: field.type for key, field in fields().items()})
    tables = keys.get("plugin")
    for name, own in tables.items() if isinstance(tables, dict) else ():
        for key in ("load", "save") if isinstance(own, dict) else ():  # A plugin's paths.
            if isinstance(own.get(key), str):
                own[key] = tidier.anchor(own[key], f"plugin.{name}.{key}")
    return keys


def _overlay(keys: Keys, changes: Keys) -> dict[str, Any]:
    """Tables such as `[signal.NAME]` are merged, and anything else is replaced."""
    merged = dict(keys)
    for key, value in changes.items():
        is_table = isinstance(value, dict) and isinstance(keys.get(key), dict)
        merged[key] = _overlay(keys[key], value) if is_table else value
    return merged


def _settings(keys: Keys, where: str) -> Settings:
    return Settings(
        {
            name: _check({key: keys[key] for key in fields(kind) if key in keys}, kind, where)
            for name, kind in sections().items()
        }
    )


def _check(value: Any, shape: Any, where: str) -> Any:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        key = f"{path.rstrip('`')}: " if path else ""
        problem = problem.replace("`", "").replace("Object missing required field", "missing")
        remedy = "" if ";" in problem else "; correct that setting"
        raise SurpriseError(f"{where}: {key}{problem[0].lower()}{problem[1:]}{remedy}") from error
