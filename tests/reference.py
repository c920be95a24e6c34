"""The reference section of docs/protocol.md. `python -m tests.reference` rewrites it."""

from pathlib import Path
from typing import get_args, get_type_hints

from surprise_live.messages import Message

PAGE = Path(__file__).parents[1] / "docs" / "protocol.md"
MARK = "from messages.py. -->\n"


def up_to_date():
    lines = []
    for kind in get_args(Message):
        lines += ["", f"### `{kind.__struct_config__.tag}`", "", kind.__doc__, ""]
        lines += ["| Field | Meaning |", "| --- | --- |"]
        hints = get_type_hints(kind, include_extras=True)
        lines += [
            f"| `{name}` | {hint.__metadata__[0].description} |" for name, hint in hints.items()
        ]
    return PAGE.read_text("utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(up_to_date(), "utf-8")
