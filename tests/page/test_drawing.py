"""The page on a stopped clock, where the same messages always draw the same picture."""

import random

import numpy as np
import pytest

from benchmarks.browser import SCENES, VIEWS, weigh
from surprise_live.messages import Status
from tests.page.shows import (
    count,
    decode,
    greeting,
    performance,
    pixels,
    plain,
    signals,
    tell,
    together,
)
from tests.support import SCALE, line

SMALL = {"width": 400, "height": 225}
MARKUP = "<img src=x onerror=alert(1)>"
DUET_GREEN = (214, 255, 140)


def warmth(image):
    red, _, blue, alpha = np.moveaxis(image, 2, 0)
    return int(((red > blue + 40) & (alpha > 40)).sum())


@pytest.mark.parametrize("view", VIEWS)
def test_a_wrong_note_lights_every_view_and_memory_stays_flat(replay, view):
    tune = 3 * [60, 62, 64, 62]
    show = performance(line([*tune * 2, 73]))
    page = replay(greeting() + show, VIEWS[view], seconds=9.5, width=400, height=400)
    before = warmth(pixels(page))
    page.evaluate("replay.run(0.7, 5)")
    assert warmth(pixels(page)) > 2 * before + 100

    pitches = random.Random(0).choices(range(128), k=100)
    tell(page, together(performance(line(pitches, 0.03)), signals(1, envelope=1, tonic=2)))
    page.evaluate("replay.repeat(50)")  # Past the length of every history.
    heap, nodes = weigh(page)
    page.evaluate("replay.repeat(150)")  # Over 3,000 notes more.
    later_heap, later_nodes = weigh(page)
    assert later_heap - heap < 500_000
    assert later_nodes - nodes < 20


def test_every_scene_can_be_seen_through(replay):
    show = greeting() + performance(line(SCALE))
    page = replay(show, "?transparent", seconds=3, **SMALL)
    for number, scene in enumerate(SCENES, 1):
        page.keyboard.press(str(number))
        page.evaluate("replay.run(0.1, 5)")
        assert page.url.endswith(f"scene={scene}")
        alpha = decode(page.screenshot(omit_background=True))[..., 3]
        assert (alpha < 8).mean() > 0.25
        assert alpha.max() > 200


def test_a_replaced_note_leaves_no_trace_in_the_curves(replay):
    chord = performance([(60, 0, 0.3), (37, 0.5, 0.9), (62, 0.51, 0.9)])
    assert any(message.get("replaces") for _, message in chord)
    alone = performance([(60, 0, 0.3), (62, 0.51, 0.9)])
    pages = [replay(greeting() + show) for show in (chord, alone)]
    curves = [page.evaluate("document.getElementById('curves').toDataURL()") for page in pages]
    assert curves[0] == curves[1]


def test_meters_take_any_signal_and_the_key_is_named_and_colours_the_roll(replay):
    page = replay(greeting() + signals(0, level=0.25))
    assert page.is_hidden("#tonality")
    uncoloured = pixels(page)

    chroma = {f"chroma_{pitch_class}": 0.5 for pitch_class in range(12)}
    values = {"level": 0.25, "my_tempo": 132.4, "slope": -3, "unknown": None, "category": 17}
    tell(page, signals(0, tonic=6, mode=0, **values, **chroma))
    assert page.text_content("#key") == "F♯ minor"
    assert page.locator(".meter").all_text_contents() == [
        "level0.25",
        "my tempo132",
        "slope-3.00",
        "unknown–",  # noqa: RUF001
        "category17",
    ]
    assert page.locator("#chroma i").count() == 12
    assert (pixels(page) != uncoloured).any(axis=2).mean() > 0.3


def test_status_is_shown_and_names_stay_text(replay):
    status = Status([MARKUP], ["nord"], 1, {MARKUP: 2}, {"drums": 1200}, {"osc": 3}, 0.0002, ["oh"])
    show = greeting(plain(status), voices=[MARKUP, "b"]) + performance(line([60]), MARKUP)
    page = replay(show + signals(0.5, **{MARKUP: 1}))
    assert page.locator("#status li").all_text_contents() == [
        "oh",
        "Waiting for nord",
        "Dropped 3: osc",
        "Model: lstm",
        f"Inputs: {MARKUP}",
        f"Notes from {MARKUP}: 2",
        "Ignored 1,200: drums",
        "Latency: 0.20 ms",
    ]
    assert page.text_content("#odds").startswith(f"{MARKUP}: C4")
    assert page.locator("img").count() == 1  # The logo.


def test_the_figures_stay_with_one_voice_until_it_rests_or_another_is_chosen(replay):
    bass = performance([(40, 0.2, 0.4), (43, 4, 4.4)], "bass")
    show = greeting(voices=["lead", "bass"]) + together(performance(line([72]), "lead"), bass)
    page = replay(show)
    assert page.text_content("#odds").startswith("lead: C5")
    page.evaluate("replay.run(4, 5)")
    assert page.text_content("#odds").startswith("bass: G2")
    page.select_option("#voice", "lead")
    page.evaluate("replay.run(0.2, 5)")
    assert page.text_content("#odds").startswith("lead: C5")
    assert replay(show, "?voice=bass").text_content("#odds").startswith("bass: E2")


def test_the_duet_gets_a_slider_and_notes_of_its_own(replay):
    page = replay(greeting())
    assert page.is_hidden("#target")
    key = {"type": "key", "time": 0, "pitch": 64, "velocity": 80, "voice": "duet"}
    tell(page, [*greeting({"type": "duet", "surprise": 3.5, "playing": True}), (0, key)])
    assert page.text_content("#target-bits") == "3.5 bits, playing"
    assert count(pixels(page), DUET_GREEN) > 20
    page.fill("#target", "6")
    assert page.evaluate("replay.sent") == [{"type": "set", "name": "surprise", "value": 6}]


def test_a_mistake_in_the_address_is_explained_and_the_show_goes_on(replay):
    page = replay(greeting(), "?scene=lasers", **SMALL)
    assert page.text_content("#notice") == f"scene=lasers is unknown; choose {', '.join(SCENES)}"
    assert pixels(page).any()
    assert decode(page.screenshot(omit_background=True))[..., 3].min() == 255
