"""What commands say to the user, all on standard error: standard output is for data."""

import logging
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from surprise_live.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress


def say(text: str) -> None:
    with suppress(OSError):  # A closed terminal must not stop a show.
        print(printable(text), file=sys.stderr, flush=True)


def complain(text: str) -> None:
    say(f"surprise-live: {text}")


def say_when_compiling() -> None:
    """On a terminal, explain the first start's wait. The kernels log their progress."""
    if sys.stderr.isatty():
        logger = logging.getLogger("surprise_live")
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)


def progress_bar(*, hidden: bool = False) -> "Progress":
    """Drawn only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    disable = hidden or not sys.stderr.isatty()
    return Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, disable=disable
    )
