"""Settings, in frozen sections. Each key is described once, beside its type.

That description feeds the command line, the settings file and the reference. A plugin adds keys of
its own by naming a Section in the entry-point group `surprise_live.sections`. Such a module is
imported for `--help`, so it must import nothing slow.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, NamedTuple, TypeVar, cast

from msgspec import Meta, Struct
from msgspec.structs import asdict

from surprise_live.events import Byte, semitones_above_c

AnySection = TypeVar("AnySection", bound="Section")


def about(
    text: str,
    metavar: str | None = None,
    *,
    flag: str | None = None,
    default: str | None = None,
    file_only: bool = False,
    needs_restart: bool = False,
    from_option: Callable[[str], Any] | None = None,
) -> Meta:
    """Describes a key, as in `Annotated[int, about("The number of lamps", "N")]`.

    Its option is `--KEY` unless `flag` names another. `default` words a default that the value
    alone does not explain. `from_option` turns an option's text into what the file would hold.
    """
    option = {"metavar": metavar, "flag": flag, "from_option": from_option}
    facts = {"default": default, "file_only": file_only, "needs_restart": needs_restart}
    return Meta(description=text, extra=option | facts)


def constraint(remedy: str, **limits: Any) -> Meta:
    """A `pattern` or `min_length`, with the words that tell a user how to meet it."""
    return Meta(**limits, extra={"remedy": remedy})


def key_range(text: str) -> list[int]:
    """From "60-84" or "C4-C6" to the lowest and highest pitch."""
    key = r"(\d+|[A-G][#b]?(?:-1|\d))"
    ends = re.fullmatch(rf"\s*{key}\s*[-:]\s*{key}\s*", text, re.IGNORECASE)
    if not ends:
        raise ValueError(f"{text!r} is not a key range; write it as 60-84 or C4-C6")
    return [_pitch(end) for end in ends.groups()]


IS_PATH = Meta(extra={"is_path": True})  # In a file, it counts from that file's folder.
IS_PATH_OR_NAME = Meta(extra={"is_path": True, "may_be_name": True})
Number = Annotated[float, Meta(ge=-1e9, le=1e9)]  # Within int32; a bound also refuses nan.
KeyRange = Annotated[tuple[Byte, Byte], Meta(extra={"from_text": key_range})]
# Safe inside an OSC address, a CSS class and a CSV cell.
Name = Annotated[
    str,
    constraint(
        "a name is a letter, then up to 31 letters, digits, - or _",
        pattern=r"\A[A-Za-z][A-Za-z0-9_-]{0,31}\Z",
    ),
]


class Parameter(NamedTuple):
    """A numeric key that a knob, OSC or the page can turn during a show."""

    low: float
    high: float
    controller: int | None = None  # The MIDI controller that sweeps it.
    refusal: str | None = None  # Why turning it would do nothing in this show.


class Reader(NamedTuple):
    """A use of a signal outside the signal graph."""

    signal: str
    place: str  # Where its values go, in a user's words.


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Some top-level keys that belong together.

    A section and an output or source with the same entry-point name belong to each other: the
    plugin runs while `is_on`, and is started afresh when `basis` changes.
    """

    def is_on(self, settings: "Settings") -> bool:
        return False

    def basis(self, settings: "Settings") -> object:
        """What its plugin was built on. Whatever else it needs, the plugin reads as it goes."""
        return self

    def implies(self, settings: "Settings", given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Keys of other sections that follow from these. `given` has those that were set."""
        return {}

    def check(self, settings: "Settings") -> None:
        """Raise SurpriseError if these keys do not agree with those of other sections."""

    def advice(self, settings: "Settings") -> str | None:
        """Something to tell the user as a show starts, such as that a key will do nothing."""
        return None

    def parameters(self) -> Mapping[str, Parameter]:
        return {}

    def readers(self) -> Iterable[Reader]:
        return ()


class Settings:
    """Every section, frozen. `settings[Scoring]` is a section, and `settings.silence` a key."""

    def __init__(self, sections: Mapping[str, Section]) -> None:
        self.sections = dict(sections)
        self._by_kind = {type(section): section for section in sections.values()}

    def __getitem__(self, kind: type[AnySection]) -> AnySection:
        return cast(AnySection, self._by_kind[kind])

    def __getattr__(self, name: str) -> Any:
        for section in vars(self).get("sections", {}).values():
            if hasattr(section, name):
                return getattr(section, name)
        raise AttributeError(f"there is no setting {name!r}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and self.sections == other.sections

    def table(self) -> dict[str, Any]:
        """Every key, with its value."""
        return {k: v for section in self.sections.values() for k, v in asdict(section).items()}

    def parameters(self) -> dict[str, Parameter]:
        return {k: v for section in self.sections.values() for k, v in section.parameters().items()}

    def readers(self) -> list[Reader]:
        return [reader for section in self.sections.values() for reader in section.readers()]


def _pitch(key: str) -> int:
    if key.isdecimal():
        return int(key)
    accidental = key[1].lower() if key[1] in "#bB" else ""
    octave = int(key[1 + len(accidental) :])
    return semitones_above_c(key[0], accidental) + 12 * (octave + 1)
