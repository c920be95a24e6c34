"""Reproduces LeNTS, then measures the live key finder."""

import click

from benchmarks.paths import results
from benchmarks.studies.lents import acquisition, following


@click.command(help=__doc__)
@click.option("--seeds", type=click.IntRange(2), default=9, show_default=True)
@click.option("--epochs", type=click.IntRange(40), default=800, show_default=True)
def main(seeds: int, epochs: int) -> None:
    out = results("lents")
    report = "\n\n".join(["# Key", acquisition.run(out, seeds, epochs), following.run(out)])
    (out / "report.md").write_text(report + "\n")
    click.echo(f"{report}\n\nWritten to {out}")


if __name__ == "__main__":
    main()
