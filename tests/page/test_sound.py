"""How sound is drawn: its level, the notes that are in doubt, and what `--listen sound` hears."""

import numpy as np
import pytest

from benchmarks.browser import SCENES, settle
from surprise_live.messages import Status
from surprise_live.signals.ready_made import SURE
from tests.page.shows import (
    SMALL,
    WRONG_NOTE,
    band,
    greeting,
    levels,
    performance,
    pixels,
    plain,
    signals,
    tell,
    together,
    warmth,
    writing,
)
from tests.support import SCALE, line

LISTENING = {"sound_surprisal": (0, 60), "sound_loudness": (0, 1)}

# What the scenes are built from: a note's pitch, or null for an accent of the sound.
FEATURED = """async (timed) => {
    const { Show } = await import("./show.js");
    const show = new Show({ view: "stage", voice: null, flash: "safe" });
    for (const [at, message] of timed) {
        show.advance(at);
        show.follow(message, at);
    }
    return show.melody.map(({ stroke }) => stroke?.pitch ?? null);
}"""


def beat(time):
    return 12 if time % 0.5 < 0.12 else 4


def crash(time):
    return 80 if 2.95 < time < 3.12 else beat(time)


def pictures(page):
    """Of each scene in turn or, in the analysis view, of the roll."""
    if not page.locator("#stage").count():
        return [pixels(page)]
    found = []
    for number in range(len(SCENES)):
        page.keyboard.press(str(number + 1))
        page.evaluate("replay.run(0.01, 1)")
        found.append(pixels(page))
    return found


def light(images):
    return np.array([(image[..., :3].sum(axis=2) * image[..., 3]).sum() for image in images])


def test_the_level_is_metered_in_a_musicians_words_and_goes_with_the_sound(replay):
    page = replay(greeting(), width=320, height=568)
    assert page.is_hidden("#level")
    for level, words in [
        ({"peak": -15}, "−15 dB"),  # noqa: RUF001
        ({"peak": -120, "state": "silent"}, "Silent: check the cable and gain"),
        ({"peak": 0, "state": "clipping"}, "Clipping: turn the gain down"),
        ({"peak": 0, "state": "clipping", "is_live": False}, "At full scale"),
    ]:
        tell(page, levels(0, 0.2, **level), 0.2)
        assert page.inner_text("#level-words") == words
        assert page.locator("#level.warning").count() == (":" in words)
        assert page.locator("#level-words").evaluate("(p) => p.scrollWidth <= p.clientWidth")
        assert page.locator("#level-bar").bounding_box()["width"] > 80
        empty = min(-level["peak"] / 60, 1)
        assert f" {empty:.0%} " in page.get_attribute("#level-bar", "style")
    tell(page, [])
    assert page.is_hidden("#level")


def test_the_audience_sees_the_level_only_with_the_controls(replay):
    page = replay(greeting(), "?view=stage", **SMALL)
    quiet = replay(greeting(), "?view=stage", seconds=2, **SMALL)
    tell(page, levels(0, 1, 0, "clipping"))
    assert (pixels(page) == pixels(quiet)).all()
    assert page.locator("nav:has(#level)").evaluate("(bar) => getComputedStyle(bar).opacity") == "0"
    page.mouse.move(50, 50)
    assert "Clipping" in page.inner_text(".awake #level")


def test_status_and_the_invitation_speak_of_sound(replay):
    page = replay(greeting(plain(Status(waiting=["sound"]))))
    assert page.locator("#status li").all_text_contents()[:2] == [
        "Waiting for a sound input",
        "Model: lstm",
    ]
    status = Status(["sound input"], arrived={"sound input": 2, "sound file": 3})
    tell(page, [(0, plain(status)), *levels(0, 1)])
    assert page.locator("#status li").all_text_contents()[:3] == [
        "Listening to the sound input",
        "Notes from the sound input: 2",
        "Notes from a file of sound: 3",
    ]
    assert all(words in page.inner_text("#invitation") for words in ("Sing", "--listen sound"))


@pytest.mark.parametrize("voice", ["singer", None])
def test_sound_that_is_the_only_voice_playing_fills_the_page(replay, voice):
    hello = greeting(voices=["piano", "singer"], signals=LISTENING)
    page = replay(hello + performance(line([67]), voice), **SMALL)
    assert "G4" in page.text_content("#odds")
    assert len(page.evaluate(FEATURED, hello + band(3, beat, voice=voice))) >= 4


@pytest.mark.parametrize("view", ["analysis", "stage"])
def test_a_doubtful_note_is_fainter_and_never_flashes(replay, view):
    def lit(confidence, jolt):
        notes = performance(line(WRONG_NOTE[-9:], 0.2), confidence=confidence)
        show = greeting() + together(notes, signals(1.61, jolt=jolt, chord_jolt=jolt))
        return light(pictures(replay(show, f"?view={view}", seconds=1.8, width=400, height=400)))

    doubtful, sure = lit(0.69, 0), lit(1, 0)
    assert (lit(0.69, 1) == doubtful).all()
    assert (doubtful < sure).all()
    assert (sure < lit(1, 1)).all()


def test_the_sounds_surprisal_has_a_curve_of_its_own_and_meters(replay):
    assert replay(greeting()).is_hidden("#trace")
    page = replay(greeting(signals=LISTENING), seconds=0.2, width=900, height=700)
    settle(page)
    tell(page, band(2.5, crash), 2.5)
    assert pixels(page, "#trace").any()
    assert not warmth(pixels(page, "#trace")[:, :450]).any()
    tell(page, [(at - 2.5, message) for at, message in band(5, crash) if at > 2.5], 2)
    assert warmth(pixels(page, "#trace")[:, :450]).sum() > 100
    assert page.locator("#sound-signals .meter").all_text_contents() == [
        "surprisal12.0",
        "loudness0.20",
    ]

    page.set_viewport_size({"width": 320, "height": 568})
    settle(page)
    for text in writing(page):
        assert 0 <= text["top"] < text["bottom"] <= text["height"], text


def test_with_no_notes_every_scene_follows_surprisal_and_loudness(replay):
    steady, surprising, quiet = (
        pictures(replay(greeting() + band(4, *sound), "?view=stage", seconds=3.8, **SMALL))
        for sound in [(beat, 0.3), (crash, 0.3), (beat, 0.05)]
    )
    for scene, usual, hot, soft in zip(SCENES, steady, surprising, quiet, strict=True):
        assert warmth(hot).sum() > 2 * warmth(usual).sum() + 100, scene
        assert (abs(usual - soft)[..., 3] > 16).mean() > 0.05, scene
    assert (light(steady) > light(quiet)).all()


def test_the_scenes_follow_a_tune_where_there_is_one(replay):
    page = replay(greeting(), seconds=0.1, **SMALL)

    def featured(confidence):
        notes = performance(line(SCALE), confidence=confidence)
        return page.evaluate(FEATURED, greeting() + together(notes, band(3, beat)))

    assert featured(0.9)[-len(SCALE) + 1 :] == SCALE[1:]
    assert set(featured(0.6)[1:]) == {None}


def test_the_page_doubts_the_same_notes_as_the_engine(replay):
    assert replay([], seconds=0.2).evaluate("import('./voice.js').then(({ SURE }) => SURE)") == SURE
