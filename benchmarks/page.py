"""What the page costs in Chromium: python -m benchmarks.page [frames|memory]

Frames are timed live, with every listener on. Memory is weighed through a replayed hour.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, CDPSession

from benchmarks.browser import VIEWS, Timed, chromium, open_replay, record, serving, weigh
from benchmarks.screenshots import write_elise

_LISTENERS = [f"--listen={name}" for name in ("key", "consonance", "familiarity")]
_VIEWPORT = {"width": 1280, "height": 720}
_SPEED = 2  # Ten notes a second.
_WARM_UP_MS, _TIMED_MS = 3000, 4000
_MINUTES = (10, 30, 60)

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


def time_frames(browser: Browser, address: str) -> str:
    with browser.new_page(viewport=_VIEWPORT) as page:
        page.add_init_script(_TIME_FRAMES)
        page.goto(address)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.wait_for_timeout(_WARM_UP_MS)
        page.evaluate("frameTimes.length = 0")
        before = _script_seconds(devtools)
        page.wait_for_timeout(_TIMED_MS)
        times = page.evaluate("frameTimes")
        script = 1000 * (_script_seconds(devtools) - before) / len(times)
    median, tail = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    return f"{script:.2f} | {median:.1f} | {tail:.1f} | {1000 * len(times) / _TIMED_MS:.0f}"


def weigh_hour(browser: Browser, address: str, show: Timed) -> str:
    with browser.new_page(viewport={"width": 480, "height": 270}) as page:
        open_replay(page, address, show)
        weights = []
        for minute in _MINUTES:
            page.evaluate("(until) => replay.repeat(until)", 60 * minute)
            heap, nodes = weigh(page)
            weights.append(f"{heap / 1e6:.2f} MB, {nodes} nodes")
    return " | ".join(weights)


def _heading(*columns: str) -> None:
    print(f"\n| View | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")


def main(parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        play = ["play", write_elise(Path(scratch, "elise.mid")), "--speed", _SPEED, *_LISTENERS]
        if "frames" in parts:
            _heading("All script a frame, ms", "Drawing, median ms", "p95 ms", "Frames a second")
            with serving(*play, "--loop") as address:
                for view, query in VIEWS.items():
                    print(f"| {view} | {time_frames(browser, address + query)} |", flush=True)
        if "memory" in parts:
            _heading(*(f"{minute} minutes" for minute in _MINUTES))
            show = record(*play)
            with serving() as address:
                for view, query in VIEWS.items():
                    print(f"| {view} | {weigh_hour(browser, address + query, show)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["frames", "memory"])
