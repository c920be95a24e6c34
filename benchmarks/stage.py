"""Input to OSC with everything on and the page open in Chromium, beside a bare show.

python -m benchmarks.stage [--notes N]
"""

import argparse
import tempfile
from contextlib import ExitStack

from benchmarks.browser import chromium
from benchmarks.footprint import LISTENERS
from surprise_live.bench import wire
from surprise_live.bench.timing import race, table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=1000, help="for each row")
    notes = parser.parse_args().notes
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        everything = [*LISTENERS, "--record", folder, "--jsonl", f"{folder}/log"]
        bare = stack.enter_context(wire.show("--quiet", "--signal-rate", "0"))
        full, watched = (stack.enter_context(wire.show(*everything)) for _ in range(2))
        client = stack.enter_context(wire.websocket(watched.port))
        contenders = [
            wire.over_osc("to OSC, bare", bare),
            wire.over_osc("to OSC, everything on", full),
            wire.osc_to_websocket("to a WebSocket client, everything on", watched, client),
        ]
        print(f"With no browser:\n\n{table(race(contenders, notes))}\n", flush=True)

        browser = stack.enter_context(chromium())
        browser.new_page().goto(f"http://127.0.0.1:{full.port}/")
        print(f"With the page open:\n\n{table(race(contenders, notes))}")


if __name__ == "__main__":
    main()
