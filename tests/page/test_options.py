"""Mistakes in the address."""

from tests.page.shows import SMALL, greeting, pixels

READ = """async (search) => {
    const { readOptions } = await import("./options.js");
    const mistakes = [];
    return { ...readOptions(search, (mistake) => mistakes.push(mistake)), mistakes };
}"""

SPELLINGS = {
    "": {"view": "analysis", "sound": None, "flash": "safe"},
    "transparent&sound": {"view": "stage", "transparent": True, "sound": True, "flash": "safe"},
    "transparent=false&sound=NO": {"view": "analysis", "transparent": False, "sound": False},
    "flash=no": {"flash": "off"},
    "Flash=0": {"flash": "off"},
    "flash=full": {"flash": "full"},
}
MISTAKES = {
    "sound=of": {"sound": False},
    "scene=rose&transparent=flase": {"scene": "rose", "transparent": False},
    "flash=of": {"flash": "off"},
    "flash": {"flash": "off"},
    "flsh=off": {"flash": "off"},
    "flash=full&flash=off": {"flash": "off"},
    "scene=rose?flash=off": {"view": "stage", "flash": "off"},
    "seconds=&resolution=2&flash=safe": {"seconds": None, "resolution": 1, "flash": "safe"},
}


def test_a_doubtful_option_is_off_and_so_are_flashes(replay):
    page = replay(greeting(), seconds=0.1, **SMALL)
    for query, meant in (SPELLINGS | MISTAKES).items():
        options = page.evaluate(READ, query)
        assert {name: options[name] for name in meant} == meant, query
        assert bool(options["mistakes"]) == (query in MISTAKES), query


def test_every_mistake_is_explained_and_the_show_goes_on(replay):
    page = replay(greeting(), "?sound=of&seconds=1&voice=alto", **SMALL)
    assert page.locator("#notice p").all_text_contents() == [
        "sound=of is unknown; choose on, off",
        "seconds=1 is unknown; choose a number from 2 to 60",
        "Flashes are off until the address is put right",
        "There is no voice named alto; following whichever plays",
    ]
    assert pixels(page).any()
