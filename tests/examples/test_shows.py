"""Every example show file, played by the installed command to a receiver of our own."""

import re
from pathlib import Path

import pytest

from surprise_live.live.settings import resolve
from tests.support import receive

SHOWS = sorted((Path(__file__).parents[2] / "examples").glob("shows/*.toml"))


def test_each_show_has_a_recipe(examples):
    recipes = (examples.parent / "docs" / "recipes.md").read_text()
    assert SHOWS
    assert set(re.findall(r"examples/shows/(\S+\.toml)", recipes)) == {s.name for s in SHOWS}


@pytest.mark.parametrize("path", SHOWS, ids=lambda path: path.stem)
def test_the_show_sends_what_it_describes(path, start, osc, tmp_path):
    config = tmp_path / path.name
    config.write_text(re.sub(r"(?m)^osc = .*", f"osc = {osc.port}", path.read_text()))
    settings, written = resolve({}, config), resolve({}, path)
    assert {*settings.osc, *(mapping.osc for mapping in settings.mapping)} <= {osc.port, None}

    show = start("demo", "--speed", 20, "--loop", "--config", config)
    with show.connect() as websocket:
        receive(websocket, "signals", lambda signals: signals["values"]["level"] > 0)

    awaited = {mapping.address for mapping in written.mapping if mapping.address}
    if written.osc:
        awaited |= {"/surprise/note", *(f"/surprise/signal/{name}" for name in written.signal)}
    for address in awaited:
        assert osc.next(address).params
