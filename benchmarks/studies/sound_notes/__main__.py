"""Fits the note finder and replaces its weights, or reports its accuracy beside its peers'."""

import argparse

from benchmarks.paths import results
from benchmarks.studies.sound_notes import recipe, report
from surprise_live.sound.notes.network import FITTED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["fit", "choosing", "reporting", "speed"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.task == "fit":
        recipe.fitted(options.seed).save(FITTED)
        return
    text = report.speed() if options.task == "speed" else report.accuracy(options.task)
    (results("sound_notes") / f"{options.task}.md").write_text(text + "\n")
    print(text)


main()
