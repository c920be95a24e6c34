"""Which voice the page follows as the settings change."""

from tests.page.shows import greeting, performance, tell
from tests.support import line


def notes(timed):
    return [message for _, message in timed if message["type"] == "note"]


def test_the_player_keeps_the_lead_through_a_change_of_settings(replay):
    played = performance(line([60, 62]))
    page = replay(greeting(voices=["sound"]) + played)
    assert page.inner_text("#odds").startswith("D4")
    [(_, hello)] = greeting(*notes(played), voices=["sound"])
    tell(page, [(0, hello | {"time": 1})], 0.2)
    assert page.inner_text("#odds").startswith("D4")


def test_a_chosen_voice_is_followed_again_after_a_preset_that_lacks_it(replay):
    both = greeting(voices=["lead", "bass"])
    page = replay(both + greeting(voices=["lead"]) + both, "?voice=bass", seconds=0.2)
    tell(page, performance([(72, 0, 0.1)], "lead") + performance([(40, 0.2, 0.3)], "bass"), 0.4)
    assert page.inner_text("#odds").startswith("bass: E2")
