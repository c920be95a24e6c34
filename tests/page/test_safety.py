"""Flashing and colour, measured from what the page draws."""

import random

import numpy as np
import pytest

from benchmarks.browser import SCENES, VIEWS
from tests.page.shows import band, chord, greeting, performance, signals, together
from tests.support import line

FRAMES = 24
SECONDS = 1.5
SWING = 0.1  # WCAG 2.3.1: a flash is a rise and a fall of this much relative luminance.
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
VISION = {
    "typical": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}

# WCAG counts flashes that cover a 36th of the screen. Gives each frame's luminance on a grid twice
# as fine, so that the areas can overlap.
WATCH = """([seconds, frames]) => {
    const canvas = document.querySelector("canvas");
    const { width, height } = canvas;
    const linear = Float32Array.from({ length: 256 }, (_, value) => (value / 255) ** 2.2);
    const film = [];
    replay.run(seconds, frames, () => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
        const cells = new Array(144).fill(0);
        for (let y = 0, at = 0; y < height; y++) {
            for (let x = 0; x < width; x++, at += 4) {
                const light = 0.2126 * linear[data[at]] + 0.7152 * linear[data[at + 1]]
                    + 0.0722 * linear[data[at + 2]];
                const cell = 12 * Math.floor((12 * y) / height) + Math.floor((12 * x) / width);
                cells[cell] += (light * linear[data[at + 3]] * 144) / (width * height);
            }
        }
        film.push(cells);
    });
    return film;
}"""


def swings(light):
    """The frames at which the light has risen, or fallen, by SWING since it last turned."""
    found, direction, low, high = [], 0, light[0], light[0]
    for frame, value in enumerate(light):
        low, high = min(low, value), max(high, value)
        turn = 1 if value - low >= SWING else -1 if high - value >= SWING else 0
        if turn:
            found += [frame] * (turn != direction)
            direction, low, high = turn, value, value
    return found


def most_flashes_in_a_second(film):
    cells = np.reshape(film, (-1, 12, 12))
    areas = np.lib.stride_tricks.sliding_window_view(cells, (2, 2), axis=(1, 2)).mean(axis=(3, 4))
    return max(
        sum(first <= frame < first + FRAMES for frame in frames) / 2
        for frames in map(swings, areas.reshape(len(cells), -1).T)
        for first in frames or [0]
    )


def test_the_measure_catches_a_strobe():
    strobe = np.tile([0.0, 0.05, 0.2, 0.3, 0.2, 0.05], 10)
    assert most_flashes_in_a_second(np.outer(strobe, np.ones(144))) == FRAMES / 6


@pytest.mark.parametrize("view", VIEWS)
def test_wild_playing_stays_within_three_flashes_a_second(replay, view):
    leaps = line(random.Random(1).choices([37, 38, 54, 73, 90, 92], k=30), gap=1 / 8)
    chords = [chord(step / 8, [36 + step, 40 + step, 43], "C", 20) for step in range(30)]
    hands = together(performance(leaps, all_notes=True), *chords)
    played = [(at, message) for at, message in hands if message["type"] != "signals"]
    strobe = [
        signals(step / 16 + 0.06, envelope=on, tonic=6 * on, jolt=on, chord_jolt=on)
        for step, on in enumerate(30 * [1, 0])
    ]
    show = greeting(harmony="lstm") + together(played, *strobe)
    # Scenes scale with the screen. The roll's marks do not, so it needs a screen of a real size.
    query, width = (VIEWS[view], 384) if VIEWS[view] else ("?resolution=0.5", 1024)
    page = replay(show, query, width=width, height=width * 9 // 16)
    assert most_flashes_in_a_second(page.evaluate(WATCH, [SECONDS, FRAMES])) <= 3


@pytest.mark.parametrize("scene", SCENES)
def test_wild_sound_stays_within_three_flashes_a_second(replay, scene):
    def strobe(low, high):
        return lambda time: high if 5 * time % 1 < 0.5 else low

    show = greeting() + band(3, strobe(1, 200), strobe(0.04, 1))
    page = replay(show, VIEWS[scene], width=384, height=216)
    assert most_flashes_in_a_second(page.evaluate(WATCH, [SECONDS, FRAMES])) <= 3


def test_surprises_flash_twice_a_second_unless_the_address_or_the_system_says_otherwise(replay):
    count = """async (search) => {
        const { FlashLimiter } = await import("./flash.js");
        const { readOptions } = await import("./options.js");
        const limiter = new FlashLimiter(readOptions(search).flash);
        return Array.from({ length: 32 }).filter((_, n) => limiter.allow(1, n / 8)).length / 4;
    }"""
    page = replay(greeting())
    assert [page.evaluate(count, query) for query in ("", "flash=off", "flash=full")] == [2, 0, 8]
    page.emulate_media(reduced_motion="reduce")
    assert page.evaluate(count, "") == 0


def test_more_surprising_is_lighter_for_every_kind_of_colour_vision(replay):
    colours = replay(greeting()).evaluate("""async () => {
        const { heatColour } = await import("./colour.js");
        return Array.from({ length: 9 }, (_, bits) => heatColour(bits / 8).match(/\\d+/g));
    }""")
    linear = (np.array(colours, float) / 255) ** 2.2
    for name, matrix in VISION.items():
        lightness = 116 * np.cbrt(np.clip(linear @ np.transpose(matrix), 0, 1) @ LUMINANCE) - 16
        assert np.diff(lightness).min() > 2, name
        assert lightness[-1] - lightness[0] > 35, name
