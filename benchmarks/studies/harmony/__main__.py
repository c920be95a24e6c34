"""python -m benchmarks.studies.harmony [--without-billboard FILE] [--only MEASURE]"""

import argparse

from benchmarks.paths import results
from benchmarks.studies.harmony import measures
from benchmarks.studies.report import section, table
from surprise_live.model.harmony.loading import DEFAULT_HARMONY, load_harmony

MEASURES = {
    "keys": ("Bits a key", measures.key_bits),
    "listeners": ("Chord surprise", measures.chord_surprise),
    "chords": ("Bits a chord", measures.chord_bits),
    "order": ("Key order and revoicing", measures.key_order),
    "thickness": ("Thick chords", measures.thickness),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--harmony", default=DEFAULT_HARMONY, metavar="NAME|FILE")
    parser.add_argument(
        "--without-billboard", metavar="FILE", help="a second model to set before the listeners"
    )
    parser.add_argument("--only", choices=MEASURES, action="append")
    arguments = parser.parse_args()

    ours, sections = {"Ours": load_harmony(arguments.harmony)}, []
    for name in arguments.only or MEASURES:
        (title, measure), models = MEASURES[name], ours
        if name == "listeners" and arguments.without_billboard:
            models = ours | {"Without Billboard": load_harmony(arguments.without_billboard)}
        sections.append(section(title, table(measure(models))))
        print(sections[-1], end="\n\n", flush=True)
    (results("harmony") / "report.md").write_text("\n\n".join(sections) + "\n", "utf-8")


if __name__ == "__main__":
    main()
