"""The analysis view on phones, and what its keys say and do."""

from itertools import combinations

import pytest

from benchmarks.browser import settle
from surprise_live.messages import Status
from tests.page.shows import WRONG_NOTE, greeting, performance, pixels, plain, tell, writing
from tests.support import line

PHONES = [(320, 568), (390, 700), (568, 320), (844, 390)]
PARTS = ["#sound", "#open", "#to-stage", "#roll", "#curves", "#odds", "#keys", "#status"]


def overlap(a, b):
    across = a["left"] < b["right"] and b["left"] < a["right"]
    return a["id"] == b["id"] and across and a["top"] < b["bottom"] and b["top"] < a["bottom"]


def test_nothing_is_cut_off_or_overlaps_on_a_phone_either_way_up(replay):
    status = Status(["A keyboard with a long name"], problems=3 * ["something went rather wrong"])
    hello = greeting(plain(status), signals={f"signal_{n}": (0, 1) for n in range(20)})
    show = hello + performance(line([*WRONG_NOTE[-9:-1], 97], 0.2))
    page = replay(show, seconds=2, width=320, height=568, has_touch=True, is_mobile=True)
    assert "1 chance in" in page.text_content("#odds")

    for width, height in PHONES:
        page.set_viewport_size({"width": width, "height": height})
        settle(page)
        texts = writing(page)
        for text in texts:
            assert 0 <= text["left"] < text["right"] <= text["width"], text
            assert 0 <= text["top"] < text["bottom"] <= text["height"], text
        assert not [pair for pair in combinations(texts, 2) if overlap(*pair)]

        for part in map(page.locator, PARTS):
            box = part.bounding_box()
            assert 0 <= box["x"] < box["x"] + box["width"] <= width, part
            assert 0 <= box["y"] < box["y"] + box["height"] <= height, part
            assert part.evaluate("(part) => part.scrollWidth <= part.clientWidth"), part
        lines = page.locator("#status").evaluate(
            "(list) => list.offsetHeight / parseFloat(getComputedStyle(list).lineHeight)"
        )
        assert lines in (1, 2)
        assert says_there_is_more(page, "aside")
        assert says_there_is_more(page, "footer")

    page.locator("aside").evaluate("(aside) => aside.scrollTo(0, 1e4)")
    page.evaluate("replay.run(0.1, 10)")
    assert not says_there_is_more(page, "aside")


def test_the_plots_keep_their_size_through_a_greeting_a_file_and_a_stall(replay):
    page = replay([], seconds=0.1)
    playing = plain(Status(playing="a file with a very long name indeed.mid"))

    def heights():
        found = []
        for width in range(722, 900, 16):  # Where the buttons only just fit beside the title.
            page.set_viewport_size({"width": width, "height": 520})
            found.append(page.locator("#plots").bounding_box()["height"])
        return found

    before = heights()
    for messages, seconds in (greeting(), 0.2), ([(0, playing)], 0.2), ([], 4):
        tell(page, messages, seconds)
        assert heights() == before
    assert page.text_content("#connection") == "Not responding"


def says_there_is_more(page, part):
    cue = "(part) => getComputedStyle(part, '::after').visibility"
    return page.locator(part).evaluate(cue) == "visible"


def test_the_lowest_note_stays_clear_of_the_legend(replay):
    show = greeting() + performance([(110, 0, 9), (0, 1, 9)], all_notes=True)
    page = replay(show, seconds=4, height=640)
    legend = next(text for text in writing(page) if text["text"].startswith("expected"))
    beside = pixels(page)[int(legend["top"]) : int(legend["bottom"]), int(legend["right"]) + 2 :]
    assert (beside[..., 3] > 128).sum(axis=1).max() <= 2  # The playhead.


def test_the_letters_are_shown_as_computer_keys_beside_the_notes_that_they_play(replay):
    page = replay(greeting())
    key = page.locator(".key", has=page.locator("kbd", has_text="d"))
    assert key.locator("span").text_content() == "E4"
    page.keyboard.press("d")
    assert page.evaluate("replay.sent[0].pitch") == 64
    assert all(words in page.inner_text("#hint") for words in ("Computer keys", "Space sustains"))


@pytest.mark.parametrize("control", ["#reset", "#voice"])
def test_space_is_the_pedal_wherever_the_focus_is(replay, control):
    page = replay(greeting(voices=["lead", "bass"]))
    page.focus(control)
    page.keyboard.press(" ")
    pedal = [{"type": "pedal", "down": down} for down in (True, False)]
    assert page.evaluate("replay.sent") == pedal
    page.press("#reset", "Enter")
    assert page.evaluate("replay.sent") == [*pedal, {"type": "reset"}]
