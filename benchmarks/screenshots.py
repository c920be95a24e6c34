"""Takes the pictures of the page: python -m benchmarks.screenshots [FOLDER] [--sound FILE]

The real engine plays each tune, and the page steps through its messages to a chosen moment.
"""

import argparse
import io
import tempfile
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import Browser

from benchmarks.browser import SCENES, Timed, chromium, open_replay, record, serving, settle
from benchmarks.paths import ROOT
from surprise_live.demo import DECEPTIVE_CHORD, WRONG_INDEX
from tests.support import write_midi

_SOUND_MOMENT = 15.0
_SIXTEENTH = 0.2
# Beethoven's "Für Elise" (1810), in sixteenths. A dash holds a note and a dot is a rest.
_THEME = "76 75 76 71 74 72 69 - . 60 64 69 71 - . 64 "
_RIGHT = f"76 75 {_THEME} 68 71 72 - . 64 76 75 {_THEME} 72 71 69 - . 71 72 74"
_RIGHT += " 76 - - 67 77 76 74 - - 65 76 74 72 - - 64 74 72 71 - . 64 76 ."
_BASS = ". . . . . . 45 52 57 . . . 40 52 56 . . . 45 52 57 . . ."
_LEFT = f". . {_BASS} {_BASS} 48 55 60 . . . 43 55 59 . . . 45 52 57 . . . 40 52 . . . ."


def write_elise(path: Path) -> Path:
    notes = []
    for hand in (_RIGHT, _LEFT):
        for step, token in enumerate(hand.split()):
            if token == "-":
                notes[-1][2] += _SIXTEENTH
            elif token != ".":
                notes.append([int(token), step * _SIXTEENTH, (step + 0.95) * _SIXTEENTH])
    return write_midi(path, notes)


def shoot(
    browser: Browser, address: str, show: Timed, moment: float, size: tuple[int, int]
) -> Image.Image:
    viewport = {"width": size[0], "height": size[1]}
    with browser.new_page(viewport=viewport) as page:
        open_replay(page, address, show)
        page.evaluate("(seconds) => replay.run(seconds, 5)", moment)
        settle(page)
        page.evaluate("replay.run(0.05, 20)")
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def shoot_sound(browser: Browser, address: str, file: Path) -> Image.Image:
    """The four scenes in one picture."""
    show = record("play", file, "--listen", "sound")
    sheet = Image.new("RGB", (1600, 900))
    for place, scene in enumerate(SCENES):
        picture = shoot(browser, f"{address}?scene={scene}", show, _SOUND_MOMENT, (800, 450))
        sheet.paste(picture, (800 * (place % 2), 450 * (place // 2)))
    return sheet


def main(folder: Path, sound: Path | None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    demo = record("demo", "--speed", 4, "--listen", "key", "--listen", "consonance")
    wrong = next(time for time, message in demo if message.get("index") == WRONG_INDEX)
    turn = next(time for time, message in demo if message.get("pitch") == DECEPTIVE_CHORD[0])
    with tempfile.TemporaryDirectory() as scratch:
        piece = write_elise(Path(scratch, "elise.mid"))
        elise = record("play", piece, "--speed", 4, "--all-notes")
    moments = {
        "silk": (demo, wrong + 1.7),
        "ridges": (demo, turn + 1.0),
        "rose": (elise, 9.9),
        "fireworks": (demo, turn + 1.3),
    }

    with serving() as address, chromium() as browser:
        analysis = shoot(browser, address, demo, wrong + 0.24, (1400, 850))
        # Dropping the lowest bit takes out Chromium's dithering, and much of the file's size.
        ImageOps.posterize(analysis, 7).save(folder / "analysis.png", optimize=True)
        for scene, (show, moment) in moments.items():
            picture = shoot(browser, f"{address}?scene={scene}", show, moment, (1600, 900))
            picture.save(folder / f"{scene}.jpg", quality=80, optimize=True)
        if sound:
            shoot_sound(browser, address, sound).save(folder / "sound.jpg", quality=80)
    print(f"wrote the pictures to {folder}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "docs" / "images")
    parser.add_argument("--sound", type=Path, help="a band's recording, for one more picture")
    main(**vars(parser.parse_args()))
