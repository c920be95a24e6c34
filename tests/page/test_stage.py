"""What the audience sees, and what it must not."""

import numpy as np
import pytest

from benchmarks.browser import SCENES, settle
from tests.page.shows import SMALL, WRONG_NOTE, decode, greeting, performance, pixels, tell, warmth
from tests.support import SCALE, line

# Holds back the page's timers, until `timePasses` runs them.
HOLD_TIMERS = """
    const timers = [];
    window.setTimeout = (action) => timers.push(action);
    window.timePasses = () => timers.splice(0).forEach((action) => action());
"""


def is_awake(page):
    return page.locator("nav").evaluate("(bar) => getComputedStyle(bar).pointerEvents") != "none"


def test_every_scene_can_be_seen_through(replay):
    show = greeting() + performance(line(SCALE))
    page = replay(show, "?transparent", seconds=3, **SMALL)
    for number, scene in enumerate(SCENES, 1):
        page.keyboard.press(str(number))
        page.evaluate("replay.run(0.1, 5)")
        assert page.url.endswith(f"scene={scene}")
        assert not is_awake(page)
        alpha = decode(page.screenshot(omit_background=True))[..., 3]
        assert (alpha < 8).mean() > 0.25
        assert alpha.max() > 200


def test_the_scene_and_transparency_outlast_a_visit_to_the_analysis(replay):
    page = replay(greeting(), "?scene=rose&transparent", **SMALL)
    page.keyboard.press("2")
    page.press("#to-analysis", "Enter")
    page.wait_for_selector("#analysis")
    assert not page.locator(".transparent").count()
    page.press("#to-stage", "Enter")
    assert page.text_content("#scenes [aria-pressed=true]") == "ridges"
    assert page.locator(".transparent").count()


@pytest.mark.parametrize("scene", ["ridges", "fireworks"])
def test_the_greatest_surprise_stays_inside_a_screen_of_any_shape(replay, scene):
    show = greeting() + performance(line(WRONG_NOTE[-9:], 0.2))
    page = replay(show, f"?scene={scene}&flash=off&transparent", seconds=2.4, **SMALL)
    for width, height in [(960, 120), (400, 225), (150, 600)]:
        page.set_viewport_size({"width": width, "height": height})
        settle(page)
        page.evaluate("replay.run(0.01, 5)")
        image = pixels(page)
        warm = warmth(image) & (image[..., 3] > 90)
        assert warm.sum() > 10
        assert not warm[:2].any()
        assert scene == "ridges" or not warm[:, [0, -1]].any()  # Land runs from edge to edge.


def test_ridges_leaves_no_bars_on_an_upright_screen(replay):
    page = replay(greeting(), "?scene=ridges", seconds=0.1, width=200, height=700)
    rows = np.median(pixels(page)[500:670, :, 3], axis=1)
    # Where the land's rows do not meet, the sky shows between them, and they stand out as bars.
    assert (rows < rows.min() + 8).mean() > 0.7


def test_the_tap_that_wakes_the_controls_presses_nothing(replay):
    page = replay(greeting(), "?scene=silk", has_touch=True, is_mobile=True, **SMALL)
    page.evaluate(f"() => {{{HOLD_TIMERS}}}")
    box = page.get_by_text("rose").bounding_box()
    for scene in ("silk", "rose"):
        page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
        page.wait_for_selector(".awake")
        assert page.text_content("#scenes [aria-pressed=true]") == scene


def test_the_controls_and_notices_show_only_while_someone_reaches_for_them(replay):
    page = replay(greeting(), "?view=stage&sound=on&scene=lasers", **SMALL)
    page.evaluate(f"() => {{{HOLD_TIMERS}}}")
    tell(page, [(0, {"type": "refusal", "reason": "secret.mid is not a MIDI file"})], 0.2)
    assert not is_awake(page)
    assert not page.inner_text("body").count("secret") + page.inner_text("body").count("lasers")
    assert decode(page.screenshot(omit_background=True))[..., 3].min() == 255

    for reach in (lambda: page.keyboard.press("Tab"), lambda: page.mouse.move(50, 50)):
        reach()
        assert is_awake(page)
        assert all(word in page.inner_text("#notice") for word in ("lasers", "secret.mid"))
        page.evaluate("timePasses()")
        assert not is_awake(page)
        assert not page.inner_text("#notice")
