"""The figures in docs/melody.md, measured again through an Ensemble's messages."""

import re

import pytest

from benchmarks.paths import ROOT

pytest.importorskip("scipy")

from benchmarks.studies.melody import measures, report


def published(row):
    """The figure for each half of the test set."""
    line = re.search(rf"^\| {row} \|(.*)", (ROOT / "docs" / "melody.md").read_text(), re.MULTILINE)
    figures = re.findall(r" ([\d.]+)(%?) \[", line[1])
    return [float(number) / (100 if percent else 1) for number, percent in figures]


@pytest.mark.parametrize("column", range(2), ids=report.HALVES)
def test_the_published_figures_hold(data, column):
    pieces = report.halves_of_truth()[report.HALVES[column]]
    sent = measures.sent_notes(pieces)
    f1 = measures.f1(pieces, measures.final_choices(sent)).value
    assert f1 == pytest.approx(published("F1")[column], abs=0.004)
    replaced = published("The same, of those at 8 bits or more")[column]
    assert measures.false_alarms(sent).value == pytest.approx(replaced, abs=0.01)
