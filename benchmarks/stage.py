"""Two hands through a show with everything on, with and without its page open in Chromium.

python -m benchmarks.stage [--seconds N] [--passages N] [--view NAME]

Each passage is played at its own pace over OSC, once either way, and timed to its answers there.
"""

import tempfile
from collections import defaultdict
from contextlib import ExitStack
from itertools import islice

import click

from benchmarks.browser import VIEWS, chromium
from benchmarks.footprint import LISTENERS
from benchmarks.performances import passages
from benchmarks.two_hands import play_over_osc
from surprise_live.bench import wire
from surprise_live.bench.timing import table


@click.command(help=__doc__)
@click.option("--seconds", default=1.0, show_default=True, help="Of each performance.")
@click.option("--passages", "count", default=24, show_default=True)
@click.option("--view", default="analysis", show_default=True, type=click.Choice(list(VIEWS)))
def main(seconds, count, view):
    samples, played = defaultdict(list), list(islice(passages(seconds), count))
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        everything = [*LISTENERS, "--record", folder, "--jsonl", f"{folder}/log"]
        show = stack.enter_context(wire.show(*everything))
        for _, passage in played:
            play_over_osc("no browser", show, passage, samples, wire.OSC_KEY)

        page = stack.enter_context(chromium()).new_page()
        page.goto(f"http://127.0.0.1:{show.port}/{VIEWS[view]}")
        page.wait_for_selector("#connection[data-state=Live]", state="attached")
        for _, passage in played:
            play_over_osc("page open", show, passage, samples, wire.OSC_KEY)
    keys = sum(len(burst.keys) for _, passage in played for burst in passage)
    click.echo(f"{keys} keys, each way\n\n{table(samples)}")


if __name__ == "__main__":
    main()
