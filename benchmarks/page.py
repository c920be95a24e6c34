"""What the page costs in Chromium, with two hands and every listener to keys on.

python -m benchmarks.page [frames] [memory] [--view NAME] [--seconds N] [--minutes N]

Frames, the default, are timed live. Memory is weighed through a replay of the same passage.
"""

import statistics
import tempfile
from pathlib import Path

import click
from playwright.sync_api import Browser, CDPSession

from benchmarks.browser import VIEWS, Timed, chromium, open_replay, record, serving, weigh
from benchmarks.footprint import LISTENERS
from benchmarks.performances import PERFORMANCES
from surprise_live.sources.library import find_files

_PIECE, _PASSAGE = "Mood_Indigo", ["--start", 60, "--end", 72]  # Ten keys a second, in chords.
_VIEWPORT = {"width": 1280, "height": 720}
_WARM_UP_MS = 3000

_TIME_FRAMES = """
    const request = requestAnimationFrame;
    window.frameTimes = [];
    window.requestAnimationFrame = (draw) => request(() => {
        const start = performance.now();
        draw();
        frameTimes.push(performance.now() - start);
    });
"""


def _script_seconds(devtools: CDPSession) -> float:
    metrics = devtools.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ScriptDuration")


def time_frames(browser: Browser, address: str, seconds: float) -> str:
    with browser.new_page(viewport=_VIEWPORT) as page:
        page.add_init_script(_TIME_FRAMES)
        page.goto(address)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.wait_for_timeout(_WARM_UP_MS)
        page.evaluate("frameTimes.length = 0")
        before = _script_seconds(devtools)
        page.wait_for_timeout(1000 * seconds)
        times = page.evaluate("frameTimes")
        script = 1000 * (_script_seconds(devtools) - before) / len(times)
    median, tail = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    return f"{script:.2f} | {median:.1f} | {tail:.1f} | {len(times) / seconds:.0f}"


def weigh_replay(browser: Browser, address: str, show: Timed, minutes: list[float]) -> str:
    with browser.new_page(viewport={"width": 480, "height": 270}) as page:
        open_replay(page, address, show)
        weights = []
        for minute in minutes:
            page.evaluate("(until) => replay.repeat(until)", 60 * minute)
            heap, nodes = weigh(page)
            weights.append(f"{heap / 1e6:.2f} MB, {nodes} nodes")
    return " | ".join(weights)


def _heading(*columns: str) -> None:
    print(f"\n| View | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["frames", "memory"]))
@click.option("--view", "views", multiple=True, default=list(VIEWS), type=click.Choice(list(VIEWS)))
@click.option("--seconds", default=4.0, show_default=True, help="Of frames, for each view.")
@click.option("--minutes", default=60.0, show_default=True, help="Of replay, for each view.")
def main(parts: tuple[str, ...], views: tuple[str, ...], seconds: float, minutes: float) -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        source = next(each for each in find_files([PERFORMANCES]) if _PIECE in each.name)
        (piece := Path(scratch, "piece.mid")).write_bytes(source.read())
        play = ["play", piece, *_PASSAGE, *LISTENERS]
        if "frames" in parts or not parts:
            _heading("All script a frame, ms", "Drawing, median ms", "p95 ms", "Frames a second")
            with serving(*play, "--loop") as address:
                for view in views:
                    figures = time_frames(browser, address + VIEWS[view], seconds)
                    print(f"| {view} | {figures} |", flush=True)
        if "memory" in parts:
            stops = [minutes / 6, minutes / 2, minutes]
            _heading(*(f"{stop:.3g} minutes" for stop in stops))
            show = record(*play)
            with serving() as address:
                for view in views:
                    figures = weigh_replay(browser, address + VIEWS[view], show, stops)
                    print(f"| {view} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
