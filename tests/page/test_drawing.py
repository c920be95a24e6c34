"""The page on a stopped clock, where the same messages always draw the same picture."""

import random

import pytest

from benchmarks.browser import VIEWS, weigh
from surprise_live.messages import Status
from tests.page.shows import (
    SMALL,
    WRONG_NOTE,
    count,
    greeting,
    performance,
    pixels,
    plain,
    signals,
    tell,
    together,
    warmth,
    writing,
)
from tests.support import line

MARKUP = "<img src=x onerror=alert(1)>"
DUET_GREEN = (214, 255, 140)


@pytest.mark.parametrize("view", VIEWS)
def test_a_wrong_note_lights_every_view_and_memory_stays_flat(replay, view):
    show = performance(line(WRONG_NOTE))
    page = replay(greeting() + show, VIEWS[view], seconds=9.5, width=400, height=400)
    before = warmth(pixels(page)).sum()
    page.evaluate("replay.run(0.7, 5)")
    assert warmth(pixels(page)).sum() > 2 * before + 100

    pitches = random.Random(0).choices(range(128), k=100)
    tell(page, together(performance(line(pitches, 0.03)), signals(1, envelope=1, tonic=2)))
    page.evaluate("replay.repeat(50)")  # Past the length of every history.
    heap, nodes = weigh(page)
    page.evaluate("replay.repeat(150)")  # Over 3,000 notes more.
    later_heap, later_nodes = weigh(page)
    assert later_heap - heap < 500_000
    assert later_nodes - nodes < 20


def test_a_replaced_note_leaves_no_trace_in_the_curves(replay):
    chord = performance([(60, 0, 0.3), (37, 0.5, 0.9), (62, 0.51, 0.9)])
    assert any(message.get("replaces") for _, message in chord)
    alone = performance([(60, 0, 0.3), (62, 0.51, 0.9)])
    pages = [replay(greeting() + show) for show in (chord, alone)]
    curves = [page.evaluate("document.getElementById('curves').toDataURL()") for page in pages]
    assert curves[0] == curves[1]


def test_a_second_greeting_adds_only_what_was_missed(replay):
    timed = performance(line([60, 62, 64]))
    notes = [message for _, message in timed if message["type"] == "note"]
    again = (9, greeting(*notes)[0][1] | {"time": 1})  # The show runs slowly.
    heard = [(at, message) for at, message in timed if at < 0.7]
    melody = """async (timed) => {
        const { Show } = await import("./show.js");
        const show = new Show({ voice: null });
        for (const [at, message] of timed) show.follow(message, at);
        return show.melody.map(({ pitch }) => pitch);
    }"""
    page = replay(greeting(), seconds=0.1, **SMALL)
    assert page.evaluate(melody, [*greeting(), *heard, again]) == [60, 62, 64]


def test_meters_take_any_signal_and_the_key_is_named_and_colours_the_roll(replay):
    chroma = {f"chroma_{pitch_class}": 0.5 for pitch_class in range(12)}
    values = {"level": 0.25, "my_tempo": 132.4, "slope": -3, "unknown": None}
    labels = {"tonic": 6, "mode": 0, "category": 17, "scale_degree": 7}
    declared = dict.fromkeys(values | chroma, (0, 1)) | dict.fromkeys(labels)
    page = replay(greeting(signals=declared))
    uncoloured = pixels(page)

    tell(page, signals(0, **values, **labels, **chroma))
    assert page.text_content("#key") == "F♯ minor"
    assert page.locator(".meter").all_text_contents() == [
        "level0.25",
        "my tempo132",
        "slope-3.00",
        "unknown–",  # noqa: RUF001
        "category17",
        "scale degree5",
    ]
    assert page.locator(".family i").count() == 12
    assert (pixels(page) != uncoloured).any(axis=2).mean() > 0.3


def test_meters_keep_their_places_and_scales_as_values_come_and_go(replay):
    page = replay(greeting(signals={"tonic": None, "roughness": (0, 1), "tempo": (40, 200)}))
    tempo = page.locator(".meter", has_text="tempo")
    place = tempo.bounding_box()
    for others in ({}, {"roughness": 0.5, "tonic": 2}, {}):
        tell(page, signals(0, **others, tempo=80), 0.2)
        assert tempo.bounding_box() == place
        assert "scaleX(0.25)" in tempo.locator("i").get_attribute("style")


def test_status_is_shown_and_names_stay_text(replay):
    status = Status([MARKUP], ["nord"], 1, {MARKUP: 2}, {"drums": 1200}, {"osc": 3}, 0.0002, ["oh"])
    show = greeting(plain(status), voices=[MARKUP, "b"]) + performance(line([60]), MARKUP)
    page = replay(show + signals(0.5, **{MARKUP: 1}))
    assert page.locator("#status li").all_text_contents() == [
        "oh",
        "Waiting for nord",
        "Dropped 3: osc",
        f"Listening to {MARKUP}",
        f"Notes from {MARKUP}: 2",
        "Ignored 1,200: drums",
        "Model: lstm",
        "Latency: 0.20 ms",
    ]
    assert page.text_content("#odds").startswith(f"{MARKUP}: C4")
    assert page.locator("img").count() == 1  # The logo.


def test_status_is_worded_for_a_musician(replay):
    status = Status(
        inputs=["osc"],
        arrived={"websocket": 2, "osc": 3},
        ignored={"refused WebSocket command": 1, "WebSocket from another origin": 1},
        dropped={"frozen WebSocket clients": 1, "the websocket output": 1},
        problems=["a WebSocket client vanished without closing"],
    )
    lines = replay(greeting(plain(status))).locator("#status li").all_text_contents()
    assert {"Listening to OSC", "Notes from the page: 2", "Notes from OSC: 3"} < set(lines)
    assert "socket" not in " ".join(lines).lower()


def test_a_quiet_program_is_live_and_one_without_a_pulse_is_not(replay):
    pulses = [(second, {"type": "pulse", "time": second}) for second in range(1, 6)]
    page = replay(greeting() + pulses, seconds=6, **SMALL)
    assert page.text_content("#connection") == "Live"
    page.evaluate("replay.run(3, 1)")
    assert page.text_content("#connection") == "Not responding"
    tell(page, pulses[:1])
    assert page.text_content("#connection") == "Live"


def test_choosing_a_voice_brings_its_curves_and_labels_and_keeps_the_focus(replay):
    both = together(performance(line([60, 62, 73]), "lead"), performance(line([40, 41]), "bass"))
    show = greeting(voices=["lead", "bass"]) + both
    page, bass = replay(show), replay(show, "?voice=bass")
    assert "C♯5" in str(writing(page))
    page.focus("#voice")
    for _ in range(2):
        page.keyboard.press("ArrowDown")
    assert page.locator("#voice:focus").input_value() == "bass"
    assert "C♯5" not in str(writing(page))
    bass.evaluate("replay.run(0.1, 10), replay.run(0.1, 10)")
    assert (pixels(page, "#curves") == pixels(bass, "#curves")).all()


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
    tell(
        page, [*greeting({"type": "duet", "surprise": 3.5, "playing": True, "on": True}), (0, key)]
    )
    assert page.text_content("#target-bits") == "3.5 bits, playing"
    assert count(pixels(page), DUET_GREEN) > 20
    page.fill("#target", "6")
    assert page.evaluate("replay.sent") == [{"type": "set", "name": "surprise", "value": 6}]
