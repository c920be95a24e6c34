"""The one exception that users are meant to see."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class SurpriseError(Exception):
    """Something the user can put right. The text is one line: the cause, then the remedy."""


def reason(error: BaseException) -> str:
    """An exception's cause in a few words, for use inside a sentence."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return " ".join(str(error).split()) or type(error).__name__


def suggest(typed: str, known: Iterable[str], otherwise: str = "") -> str:
    """The remedy for a name that does not exist: the nearest that does, or else all of them."""
    known = sorted(known)
    nearest = get_close_matches(typed, known, n=1)
    if nearest:
        return f"did you mean {nearest[0]!r}?"
    return otherwise or f"choose from: {', '.join(known)}"


def require_package(package: str, job: str) -> None:
    """Refuse a job that needs an optional package, with the command that adds it."""
    if not find_spec(package):
        raise SurpriseError(
            f"{job} needs {package}; add it with: {sys.executable} -m pip install {package}"
        )


def printable(text: str) -> str:
    """Text from a file, port or client, with nothing left in it that a terminal would obey."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def require(kept: bool, promise: str) -> None:
    """For the checks that plugins call from their tests."""
    if not kept:
        raise AssertionError(f"a plugin must {promise}")
