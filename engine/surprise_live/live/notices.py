"""What a show has to tell its user."""

from collections import deque
from collections.abc import Iterator

_PROBLEMS_SHOWN = 8
_REMEMBERED = 1000


class Notices:
    """Any thread may add to them, and never waits for the terminal."""

    def __init__(self) -> None:
        self._unsaid: deque[str] = deque(maxlen=_REMEMBERED)
        self._problems: dict[str, None] = {}

    @property
    def latest_problems(self) -> list[str]:
        return list(self._problems)[-_PROBLEMS_SHOWN:]

    def announce(self, text: str) -> None:
        self._unsaid.append(text)

    def report(self, problem: str) -> None:
        """Said once, however often it is reported."""
        if problem not in self._problems and len(self._problems) < _REMEMBERED:
            self._problems[problem] = None
            self.announce(problem)

    def retract(self, problem: str) -> None:
        """It is over, and would be news again."""
        self._problems.pop(problem, None)

    def take(self) -> Iterator[str]:
        while self._unsaid:
            yield self._unsaid.popleft()
