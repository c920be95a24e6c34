"""Fits the melody tracker and replaces its weights, or reports its accuracy."""

import argparse

import torch

from benchmarks.paths import results
from benchmarks.studies.melody import report
from benchmarks.studies.melody.fitting import ROUND_KEYS, Module, fit
from benchmarks.studies.melody.material import SHARES
from benchmarks.studies.melody.pieces import CORPORA
from surprise_live.model.store import ModelFile
from surprise_live.scoring.melody.network import FITTED


def refit(rounds: int, seed: int, *, resume: bool) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    module, earlier = Module(), None
    if resume:
        module.load(model := ModelFile.load(FITTED))
        earlier = {"sha256": model.digest(), **model.details}
    module = fit(module, rounds, seed, lambda loss: print(f"{loss:.4f} nats", flush=True))
    options = f"--rounds {rounds} --seed {seed}" + " --resume" * resume
    module.exported(
        command=f"python -m benchmarks.studies.melody fit {options}",
        resumed_from=earlier,
        data=[f"polyphonic/train/{name}.zip" for names in CORPORA.values() for name in names],
        seed=seed,
        keys=rounds * ROUND_KEYS,
        shares=SHARES,
    ).save(FITTED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["fit", "validate", "test"])
    parser.add_argument("--rounds", type=int, default=40, help=f"of {ROUND_KEYS:,} keys each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--resume", action="store_true", help="start from the present weights")
    options = parser.parse_args()
    if options.task == "fit":
        refit(options.rounds, options.seed, resume=options.resume)
        return
    sets = report.halves_of_truth() if options.task == "test" else report.validation_sets()
    table = "\n".join(report.table(sets))
    (results("melody") / f"{options.task}.md").write_text(table + "\n")
    print(table)


main()
