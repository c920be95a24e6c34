import re
import tomllib
from pathlib import Path
from typing import get_args

import pytest

from surprise_live.analysis import kinds, summary
from surprise_live.cli.dispatch import commands
from surprise_live.live.sections import fields
from surprise_live.live.settings import resolve
from surprise_plugins.listeners.consonance import listener as consonance
from surprise_plugins.listeners.familiarity import listener as familiarity
from surprise_plugins.listeners.key import listener as key
from surprise_plugins.outputs.settings import MappingTable
from surprise_plugins.outputs.websocket import commands as websocket
from tests import reference

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
    assert len(namespace) > 1


@pytest.mark.parametrize("page", pages_with("toml"))
def test_settings_examples_load(page, tmp_path):
    for block in blocks(page, "toml"):
        if not block.startswith("[project"):
            (tmp_path / "show.toml").write_text(block, "utf-8")
            assert resolve({}, tmp_path / "show.toml") != resolve({})


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert not broken


@pytest.mark.parametrize("page", reference.SECTIONS, ids=lambda page: page.name)
def test_the_reference_is_up_to_date(page):
    assert page.read_text("utf-8") == reference.up_to_date(page)


def listed(page, heading, pattern=r"`([\w-]+)", column=1):
    """The names in one column of the table that comes first after `heading`."""
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    rows = re.search(r"(^\|.*\n)+", text[text.index(heading) :], re.M)[0].splitlines()
    cells = [re.split(r"(?<!\\)\|", row)[column] for row in rows]
    return {name for cell in cells for name in re.findall(pattern, cell)}


def every_option(command):
    return {name for each in commands().commands[command].params for name in each.opts}


def own_options(command):
    """Those that are not settings, which have a table of their own."""
    options = commands().commands[command].params
    names = {name for each in options if each.name not in fields() for name in each.opts}
    return {name for name in names if name.startswith("--")} - {"--config"}


def columns(kind):
    return {*kind.columns, *kind.last_columns} - {"voice"}


def summary_columns():
    every = [*kinds.KINDS.values(), kinds.frames(rate=1)]
    return {name for kind in every for name in summary.columns(kind)} - {"voice"}


# These tables explain more than the code does, so they are written by hand.
@pytest.mark.parametrize(
    ("page", "heading", "names"),
    [
        ("analysis", "`--rows keys` gives", columns(kinds.KEYS)),
        ("analysis", "`--rows chords` gives", columns(kinds.CHORDS) | {"next"}),
        ("analysis", "## A row for each file", summary_columns() | {"signals"}),
        (
            "analysis",
            "## A row for each note",
            {*columns(kinds.NOTES), *kinds.NOTES.places, "file", "voice", "model", "model_hash"}
            | {"next", "signals", "long_", "short_"},
        ),
        ("listeners", "`[plugin.key]`", key.Options.__struct_fields__),
        ("listeners", "`[plugin.familiarity]`", familiarity.Options.__struct_fields__),
        ("listeners", "`[plugin.consonance]`", consonance.Options.__struct_fields__),
        ("mappings", "# Mappings", MappingTable.__struct_fields__),
    ],
)
def test_a_table_names_just_what_the_code_has(page, heading, names):
    assert listed(page, heading) == set(names)


@pytest.mark.parametrize(
    ("page", "heading", "command"),
    [("live", "## Files", "play"), ("analysis", "## Options", "analyze")],
)
def test_a_command_s_own_options_are_listed(page, heading, command):
    assert own_options(command) <= listed(page, heading) <= every_option(command)


def test_every_option_of_generate_is_listed():
    assert listed("generation", "## Options") == every_option("generate")


def test_every_websocket_command_is_listed():
    public = {*get_args(websocket._Playing), websocket.SetCommand, websocket.PresetCommand}
    tags = {kind.__struct_config__.tag for kind in public}
    assert listed("protocol", "## WebSocket", r'"type": "(\w+)') == tags


def test_every_group_of_entry_points_is_listed():
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["entry-points"]
    assert listed("plugins", "# Plugins", r"`([\w.]+)", column=2) == groups.keys()
