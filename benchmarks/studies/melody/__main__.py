"""Fits the melody tracker and replaces its weights, or reports its accuracy."""

import argparse

import torch

from benchmarks.paths import results
from benchmarks.studies.melody import report
from benchmarks.studies.melody.fitting import ROUND_KEYS, fit
from benchmarks.studies.melody.material import SHARES
from benchmarks.studies.melody.pieces import CORPORA
from surprise_live.scoring.melody.network import FITTED


def refit(rounds: int, seed: int) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    module = fit(rounds, seed, lambda loss: print(f"{loss:.4f} nats", flush=True))
    module.exported(
        command=f"python -m benchmarks.studies.melody fit --rounds {rounds} --seed {seed}",
        data=[f"polyphonic/train/{name}.zip" for names in CORPORA.values() for name in names],
        seed=seed,
        keys=rounds * ROUND_KEYS,
        shares=SHARES,
    ).save(FITTED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["fit", "validate", "test"])
    parser.add_argument("--rounds", type=int, default=300, help=f"of {ROUND_KEYS:,} keys each")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.task == "fit":
        refit(options.rounds, options.seed)
        return
    sets = report.halves_of_truth() if options.task == "test" else report.validation_sets()
    table = "\n".join(report.table(sets))
    (results("melody") / f"{options.task}.md").write_text(table + "\n")
    print(table)


main()
