import random
import tomllib

import pytest

from surprise_live.errors import SurpriseError
from surprise_live.live.edits import applied, as_list, look_up
from surprise_live.live.rewriting import replace_file, rewrite

APART = '''\
# The show.

# First.
[[mapping]] # Header.
signal = 'level'   # Spaced.
range = [
  0, # Dark.
  1,
]
# curve = 2

[signal.heat]
formula = """
[[mapping]]
# Not a comment.
"""

# Second.
[[mapping]]
signal = "jolt"

# Songs.
[[preset.blues.mapping]]
signal = "pitch"
'''
LAYOUTS = [
    "",
    "osc = 1",
    APART,
    APART.replace("\n", "\r\n"),
    '[mapping] # One.\nsignal = "a"\n\n[signal]\nheat = { formula = "1" }\n[preset.blues]\n',
    'mapping = { signal = "a" }\nsignal.heat.formula = "1"\nsignal.cold.formula = "0"\n',
    'mapping = [\n  # One.\n  { signal = "a" },\n  { signal = "b" },\n]\n',
    'signal = { heat = { formula = "1" } }\n[preset]\nblues = { mapping = [{ signal = "a" }] }\n',
    'mapping = []\n[preset.blues]\nmapping = []\n[preset."blues".signal.heat]\nformula = "1"',
    '[preset.blues.signal.heat]\nformula = "1"\n\n[preset.ballad]\n',
]


def test_only_what_changed_is_rewritten():
    first = {"signal": "level", "range": [0, 1], "smoothing": 0.5}
    edits = {("mapping", 0): first, ("mapping", 1): None, ("mapping", 2): {"signal": "new"}}
    assert rewrite(APART, edits) == APART.replace(
        "]\n# curve", "]\nsmoothing = 0.5\n# curve"
    ).replace('[[mapping]]\nsignal = "jolt"\n', '[[mapping]]\nsignal = "new"\n')


def test_a_new_table_does_not_take_the_next_one_s_comment():
    text = rewrite(APART, {("signal", "cold"): {"formula": "0"}})
    assert text == APART.replace("# Second.", '[signal.cold]\nformula = "0"\n\n# Second.')


def test_a_preset_whose_last_mapping_goes_does_not_inherit_the_others():
    text = rewrite(APART, {("preset", "blues", "mapping", 0): None})
    assert tomllib.loads(text)["preset"] == {"blues": {"mapping": []}}


@pytest.mark.parametrize("text", LAYOUTS)
def test_any_edits_to_any_layout(text):
    file, chance = tomllib.loads(text), random.Random(1)
    places = []
    for scope in [(), *(("preset", name) for name in file.get("preset", ()))]:
        places += [(*scope, "signal", name) for name in ("heat", "cold")]
        if not scope or look_up(file, (*scope, "mapping")) is not None:
            count = len(as_list(look_up(file, (*scope, "mapping"))))
            places += [(*scope, "mapping", number) for number in range(count + 2)]
    tables = [None, {"signal": "a", "range": [0, 1e-7]}, {"formula": '"\n\x1b\x7f\u2028é', "x": 1}]
    for _ in range(20):
        edits = {place: chance.choice(tables) for place in places if chance.random() < 0.4}
        new, wanted = rewrite(text, edits), applied(file, edits)
        for place in edits:
            found, expected = (look_up(t, place[:-1]) for t in (tomllib.loads(new), wanted))
            assert as_list(found or None) == as_list(expected or None)
        comments = [
            line for line in text.splitlines() if line.startswith("# ") and "Not" not in line
        ]
        assert [line for line in new.splitlines() if line in comments] == comments
        assert new.count("\r") == new.count("\n") * ("\r" in text)


def test_a_link_stays_a_link_and_a_late_change_stays_too(tmp_path):
    (real := tmp_path / "real").write_bytes(b"old")
    (link := tmp_path / "link").symlink_to(real)
    replace_file(link, b"old", b"new")
    assert link.is_symlink()
    with pytest.raises(SurpriseError, match="changed elsewhere"):
        replace_file(link, b"old", b"newer")
    assert real.read_bytes() == b"new"
    assert len(list(tmp_path.iterdir())) == 2
