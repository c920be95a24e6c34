"""Where benchmarks and studies find their data and leave their results."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SURPRISE_DATA", ROOT.parent / "shared" / "data"))


def results(name: str) -> Path:
    """A folder for one run's report and figures. Git ignores it."""
    folder = ROOT / "benchmarks" / "results" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
