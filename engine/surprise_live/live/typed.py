"""From a table as people type it to one that msgspec can check."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import inspect

from surprise_live.errors import SurpriseError, suggest

BACKSLASH_REMEDY = "write a Windows path in 'single quotes', or with / in place of \\"


@dataclass(frozen=True)
class Tidier:
    """Allows hyphens in keys and one value in place of a list, and follows each type's hints."""

    where: str
    top_level: Collection[str]  # The keys that belong in no table.
    folder: Path | None = None  # That of the file, if the table is from one.

    def table(
        self, table: Mapping[str, Any], fields: Mapping[str, inspect.Type], path: str = ""
    ) -> dict[str, Any]:
        tidied = {}
        for typed, item in table.items():
            key = typed.replace("-", "_")
            if key in tidied:
                raise self._refusal(path, f"{key!r} is set twice; keep one spelling")
            if key not in fields and key in self.top_level:
                cause = f"{typed!r} belongs at the top, above the first [table]"
                raise self._refusal(path, f"{cause}; this one takes {', '.join(fields)}")
            if key not in fields:
                raise self._refusal(path, f"unknown key {typed!r}; {suggest(key, fields)}")
            tidied[key] = self.value(item, fields[key], f"{path}.{key}".lstrip("."))
        return tidied

    def value(self, value: Any, shape: inspect.Type, path: str = "") -> Any:
        match shape, value:
            case inspect.Metadata(), _:
                return self.value(self._follow_hints(value, shape, path), shape.type, path)
            case inspect.UnionType(types=(only, inspect.NoneType())), _ if value is not None:
                return self.value(value, only, path)
            case inspect.ListType(), list() | tuple():
                item = shape.item_type
                return [self.value(x, item, f"{path}[{index}]") for index, x in enumerate(value)]
            case inspect.ListType(), _:
                return [self.value(value, shape.item_type, path)]
            case inspect.DictType(), dict():
                return {
                    self.value(key, shape.key_type, f"{path}.{key}"): self.value(
                        item, shape.value_type, f"{path}.{key}"
                    )
                    for key, item in value.items()
                }
            case inspect.LiteralType(), str() if value not in shape.values:
                choices = ", ".join(map(str, shape.values))
                raise self._refusal(path, f"{value!r} is not one of {choices}; choose one")
            case inspect.StructType(), dict():
                return self.table(value, {f.encode_name: f.type for f in shape.fields}, path)
        return value

    def anchor(self, text: str, path: str, *, may_be_name: bool = False) -> str:
        """A show's folder can move, so the paths in its file count from there."""
        if self.folder is None or text in ("", "-"):
            return text
        if re.search(r"[\x00-\x1f]", text):
            cause = f"{text!r} has a control character where TOML read a backslash"
            raise self._refusal(path, f"{cause}; {BACKSLASH_REMEDY}")
        # Joined as text, which keeps the final slash that marks a folder.
        anchored = os.path.join(self.folder, os.path.expanduser(text))  # noqa: PTH111, PTH118
        return text if may_be_name and not Path(anchored).is_file() else anchored

    def _follow_hints(self, value: Any, shape: inspect.Metadata, path: str) -> Any:
        hints = shape.extra or {}
        if not isinstance(value, str):
            return value
        if "remedy" in hints and isinstance(text := shape.type, inspect.StrType):
            is_short = len(value) < (text.min_length or 0)
            if is_short or not re.search(text.pattern or "", value):
                raise self._refusal(path, f"{value!r} will not do; {hints['remedy']}")
        if "is_path" in hints:
            return self.anchor(value, path, may_be_name="may_be_name" in hints)
        try:
            return hints.get("from_text", str)(value)
        except ValueError as error:
            raise self._refusal(path, str(error)) from error

    def _refusal(self, path: str, problem: str) -> SurpriseError:
        return SurpriseError(": ".join(filter(None, [self.where, path, problem])))
