"""Figures as the docs give them, so that a test holds the docs and the code to each other."""

import re

import pytest

from benchmarks.paths import ROOT


def published(page, row, nth=0):
    """The first number in each later cell of the `nth` table row that begins with `row`."""
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    lines = re.findall(rf"^\| {re.escape(row)} \|(.*)\|$", text, re.MULTILINE)
    assert lines, f"docs/{page}.md has no row for {row}"
    cells = (re.search(r"(-?[\d.]+)(%?)", cell.replace(",", "")) for cell in lines[nth].split("|"))
    return [cell and float(cell[1]) / (100 if cell[2] else 1) for cell in cells]


def as_published(page, row, columns=slice(None), *, within):
    return pytest.approx(published(page, row)[columns], abs=within)
