"""Both hands on the page, and what flashes."""

import pytest

from benchmarks.browser import SCENES, record
from surprise_live.demo import WRONG_PITCH
from tests.page.shows import (
    SMALL,
    chord,
    count,
    greeting,
    performance,
    pixels,
    signals,
    tell,
    together,
    warmth,
    writing,
)
from tests.support import line

GOLD = (255, 236, 160)
TUNE = [60, 62, 64, 62, 60]

# The pitches that flash, and the names of the chords that do, for some timed messages.
FLASHES = """async ([timed, flash]) => {
    const { Show } = await import("./show.js");
    const show = new Show({ view: "stage", voice: null, flash });
    for (const [at, message] of timed) show.follow(message, at);
    const lit = [...show.strokes, ...show.lead.chords].filter((played) => played.flash);
    return lit.map((played) => played.name ?? played.pitch);
}"""


def test_every_key_has_its_own_colour_and_the_melody_stands_out(replay):
    hands = together(chord(0.1, [48], "C", 0), chord(0.1, [61], "C", 9), chord(0.1, [66], "C", 9))
    note = next(message for _, message in performance([(66, 0.1, 1.1)]) if "position" in message)
    show = together(hands, [(0.16, note)])  # The note was in doubt, so it follows its key.
    page = replay(greeting(harmony="lstm") + show, height=760)
    keys = [page.locator(f"[data-pitch='{pitch}']") for pitch in (61, 66)]
    assert all("255 236 160" in key.get_attribute("style") for key in keys)

    column = pixels(page)[:-50, 350]
    bars = column[column[:, 3] > 150]
    is_gold, is_solid = bars[:, 0] > bars[:, 2], bars[:, 3] == 255
    assert (is_gold & is_solid).sum() > (is_gold & ~is_solid).sum() > 0
    assert (~is_gold).any()


def test_the_chord_is_named_with_its_surprise_and_what_may_follow(replay):
    page = replay(greeting(harmony="lstm") + chord(0.1, [44, 51, 60], "Ab", 13.52))
    assert page.inner_text("#harmony p >> nth=0") == "A♭ 13.5 bits"
    assert page.inner_text("#next-chords") == "Expecting F♯m7♭5, B♭"
    assert {"A♭", "F♯m7♭5  60%"} < {text["text"] for text in writing(page)}
    tell(page, [(0, {"type": "reset", "time": 1, "cause": "request", "voice": None})], 0.2)
    assert not page.inner_text("#next-chords")


def test_without_harmony_or_signals_the_melody_is_still_coloured(replay):
    page = replay(greeting() + performance([(60, 0, 0.4), (37, 0.5, 2)], all_notes=True))
    assert page.is_hidden("#harmony")
    assert page.is_hidden("#signals")
    assert count(pixels(page), GOLD) > 20


def test_the_engine_says_what_flashes(replay):
    page = replay(greeting(), seconds=0.1, **SMALL)

    def flashes(*shows, mode="safe"):
        return page.evaluate(FLASHES, [greeting() + together(*shows), mode])

    tune = performance(line([60, 62, 64, 97], 1), all_notes=True)
    assert flashes(tune) == []
    assert flashes(tune, signals(1, jolt=0.49)) == []
    assert flashes(tune, signals(1, jolt=0.9), signals(2, jolt=0.6), signals(3, jolt=0.7)) == [
        62,
        97,
    ]
    assert flashes(tune, chord(1, [43], "G", 20), signals(1.1, jolt=1)) == [62]
    assert flashes(chord(0, [48], "C", 20), chord(1, [44], "Ab", 3, jolt=0.5)) == ["Ab"]
    both = [tune, signals(3, jolt=1), chord(3, [44], "Ab", 0, jolt=1)]
    assert flashes(*both) == [97, "Ab"]
    assert flashes(*both, mode="off") == []


def test_the_demo_flashes_at_its_deceptive_chord_and_its_wrong_note(replay):
    page = replay(greeting(), seconds=0.1, **SMALL)
    lit = page.evaluate(FLASHES, [record("demo", "--speed", 20), "safe"])
    assert lit == [WRONG_PITCH, "Ab"]


@pytest.mark.parametrize("scene", SCENES)
def test_a_surprising_chord_turns_the_scene_silver_and_not_warm(replay, scene):
    tune = performance(line(TUNE))
    plain, turned = (
        pixels(
            replay(
                greeting() + together(tune, chord(1, [44, 51, 60], "Ab", 3, jolt)),
                f"?scene={scene}&flash=off",
                seconds=2,
                **SMALL,
            )
        )
        for jolt in (0, 1)
    )
    red, green, blue, alpha = turned.transpose(2, 0, 1)
    silver = (abs(turned - plain).max(axis=2) > 16) & (blue >= red) & (green > 150) & (alpha > 16)
    assert max(silver.any(axis=0).mean(), silver.any(axis=1).mean()) > 0.5
    assert silver.sum() > 5 * (warmth(turned) & ~warmth(plain)).sum()
