"""Every section of the settings: the engine's own, and those that plugins add."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Annotated, Any

from msgspec import NODEFAULT, Meta, inspect

from surprise_live.access import Network
from surprise_live.errors import SurpriseError, reason
from surprise_live.events import Channel, Program
from surprise_live.live.settings_file import FORMAT_VERSION
from surprise_live.scoring import Scoring
from surprise_live.settings import IS_PATH, Name, Section, about
from surprise_live.signals.tables import SignalSettings


class Recording(Section, frozen=True, kw_only=True):
    record: Annotated[
        Annotated[str, IS_PATH] | None,
        about("Record the take, to a file or into a folder", "PATH", needs_restart=True),
    ] = None
    overwrite: Annotated[bool, about("Replace the recording if it exists", needs_restart=True)] = (
        False
    )


class Extras(Section, frozen=True, kw_only=True):
    output: Annotated[list[str], about("Add an output plugin", "NAME")] = []
    source: Annotated[list[str], about("Add a source plugin", "NAME")] = []
    # Each plugin checks its own table, with `convert`.
    plugin: Annotated[
        dict[str, dict[str, Any]], about("A plugin's own settings", "NAME", file_only=True)
    ] = {}
    version: Annotated[int, Meta(ge=1), about("Of this format", file_only=True)] = FORMAT_VERSION


class Presets(Section, frozen=True, kw_only=True):
    preset: Annotated[
        dict[Name, dict[str, Any]], about("Settings to switch to", "NAME", file_only=True)
    ] = {}
    first_preset: Annotated[
        str | None, about("The preset to start in", "NAME", flag="--preset")
    ] = None
    program_channel: Annotated[
        Channel | None, about("Program Change chooses a preset on this channel", "N", default="any")
    ] = None

    def chosen_by(self, change: Program) -> str | None:
        is_heard = self.program_channel in (None, change.channel)
        return self.programs().get(change.number + 1) if is_heard else None

    def programs(self) -> dict[int, str]:
        """By program number, from 1: each preset's `program`, or else its place in the file."""
        numbered = {
            n: name for n, name in enumerate(self.preset, 1) if "program" not in self.preset[name]
        }
        return numbered | {t["program"]: name for name, t in self.preset.items() if "program" in t}


@cache
def sections() -> Mapping[str, type[Section]]:
    found: dict[str, type[Section]] = {"scoring": Scoring, "signals": SignalSettings}
    for entry in sorted(entry_points(group="surprise_live.sections"), key=lambda e: e.name):
        try:
            found[entry.name] = entry.load()
        except Exception as error:  # Importing runs someone else's code.
            raise SurpriseError(
                f"the settings of {entry.name!r} failed to load: {reason(error)}; "
                "reinstall its package"
            ) from error
    return found | {
        "network": Network,
        "recording": Recording,
        "presets": Presets,
        "extras": Extras,
    }


@cache
def fields(*kinds: type[Section]) -> dict[str, inspect.Field]:
    """The keys of these sections, or of all."""
    shapes = [inspect.type_info(kind) for kind in kinds or sections().values()]
    return {
        field.name: field
        for shape in shapes
        if isinstance(shape, inspect.StructType)
        for field in shape.fields
    }


def hints(field: inspect.Field) -> dict[str, Any]:
    """What `about` says of a key, with its text as `description`."""
    shape = field.type
    if not isinstance(shape, inspect.Metadata):
        return {}
    return (shape.extra or {}) | (shape.extra_json_schema or {})


def default_text(field: inspect.Field) -> str | None:
    """A key's default in a user's words, unless that is nothing or off."""
    if field.default is NODEFAULT or not field.default or hints(field).get("default"):
        return hints(field).get("default")
    return f"{field.default:g}" if type(field.default) is float else str(field.default).lower()
