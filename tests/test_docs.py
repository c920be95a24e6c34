import re
from pathlib import Path

import pytest

from surprise_live.live.settings import resolve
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


def test_links_lead_somewhere():
    broken = [
        (page.name, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
        if not (page.parent / target).exists()
    ]
    assert not broken


@pytest.mark.parametrize("page", reference.SECTIONS, ids=lambda page: page.name)
def test_the_reference_is_up_to_date(page):
    assert page.read_text("utf-8") == reference.up_to_date(page)
