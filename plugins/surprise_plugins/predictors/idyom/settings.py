"""What an IDyOM-style model is made of. The defaults come from the viewpoint selection study."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Bias = Annotated[float, Meta(ge=0, le=16)]


class Smoothing(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    escape: Literal["a", "b", "c", "d", "ax"]
    exclusion: bool
    update_exclusion: bool


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    viewpoints: Annotated[tuple[str, ...], Meta(min_length=1)] = (
        "cpintfip",
        "cpint+ioi-ratio",
        "cpitch+ioi-ratio",
        "cpint",
        "cpintfip+ioi-ratio",
        "cpint+cpitch-class",
    )
    memory: Literal["both", "long", "short"] = "both"
    long_term: Smoothing = Smoothing(escape="a", exclusion=True, update_exclusion=True)
    short_term: Smoothing = Smoothing(escape="c", exclusion=False, update_exclusion=True)
    viewpoint_bias: Bias = 0.5  # How much more a surer viewpoint counts, within each memory.
    memory_bias: Bias = 3  # The same, between the two memories.
