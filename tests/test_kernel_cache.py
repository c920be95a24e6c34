import subprocess
import sys

INNER = """from typing import NamedTuple
from surprise_live.jit import kernel
class Point{0}(NamedTuple):  # The cache names this type, which the next version does not have.
    x: int
point = Point{0}(0)
@kernel
def inner():
    return {0}
"""
OUTER = """from surprise_live.jit import kernel
from surprise_trial.inner import inner, point
@kernel
def outer(point):
    return inner()
print(outer(point), sum(outer.stats.cache_hits.values()))
"""


def test_a_cached_kernel_follows_a_change_to_one_in_another_file(tmp_path):
    (package := tmp_path / "surprise_trial").mkdir()
    (package / "outer.py").write_text(OUTER)
    printed = []
    for value in (1, 1, 22):
        (package / "inner.py").write_text(INNER.format(value))
        command = [sys.executable, "-c", "import surprise_trial.outer"]
        printed.append(subprocess.check_output(command, cwd=tmp_path, text=True).split())
    assert printed == [["1", "0"], ["1", "1"], ["22", "0"]]


def test_compiling_is_logged_and_loading_is_not(tmp_path):
    (package := tmp_path / "surprise_trial").mkdir()
    (package / "outer.py").write_text(OUTER)
    (package / "inner.py").write_text(INNER.format(1))
    script = "import logging; logging.basicConfig(level='INFO'); import surprise_trial.outer"
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, text=True, stderr=subprocess.STDOUT
        )
        for _ in range(2)
    )
    assert "compiling for this computer" in first
    assert ":  outer" in first
    assert second == "1 1\n"
