"""Timed messages for the page, from the real engine, and a way to see what it drew."""

import base64
import io
import json

import numpy as np
from PIL import Image

from surprise_live.ensemble import Ensemble
from surprise_live.events import NoteOff, NoteOn
from surprise_live.messages import PROTOCOL_VERSION, Chord, Hello, Level, to_json
from surprise_live.model.loading import load_predictor
from surprise_live.scoring import Scoring, VoiceRule
from tests.support import eventually

SMALL = {"width": 400, "height": 225}
WRONG_NOTE = [*6 * [60, 62, 64, 62], 73]  # A tune whose last note nobody expects.

# Without a GPU, full speed would take a whole core.
SLOW_FRAMES = "window.requestAnimationFrame = (draw) => setTimeout(draw, 250)"

# Listens at the end of whatever the page connects to the speakers.
EAVESDROP = """
    const connect = AudioNode.prototype.connect;
    AudioNode.prototype.connect = function (target) {
        if (target instanceof AudioDestinationNode) {
            window.ear = connect.call(this, new AnalyserNode(this.context, { fftSize: 8192 }));
        }
        return connect.call(this, target);
    };
    window.isSounding = (hertz) => {
        const decibels = new Float32Array(ear.frequencyBinCount);
        ear.getFloatFrequencyData(decibels);
        return decibels[Math.round((hertz * ear.fftSize) / ear.context.sampleRate)] > -50;
    };
"""


def plain(message):
    return json.loads(to_json(message))


def greeting(*state, voices=(), signals=None, harmony=None):
    """`signals` gives each name its (low, high), or None for a label."""
    hello = plain(Hello(PROTOCOL_VERSION, "0", "lstm", "", list(voices), can_play=True))
    declared = {
        name: dict(zip(("low", "high"), span or (0, 1), strict=True), about="", is_label=not span)
        for name, span in (signals or {}).items()
    }
    return [(0, hello | {"state": list(state), "signals": declared, "harmony": harmony})]


def performance(notes, voice=None, confidence=1.0, **options):
    """What the server says of some (pitch, onset, release)."""
    rules = [VoiceRule(name=voice)] if voice else []
    ensemble = Ensemble(Scoring(voice=rules, **options), load_predictor("lstm"))
    timed = [(0, plain(ensemble.voices[voice].expectation))]
    events = [NoteOn(on, pitch, 100, confidence=confidence) for pitch, on, _ in notes]
    events += [NoteOff(off, pitch) for pitch, _, off in notes]
    for event in sorted(events, key=lambda event: event.time):
        timed += [(event.time, plain(message)) for message in ensemble.handle(event)]
    return timed


def signals(time, **values):
    return [(time, {"type": "signals", "time": time, "values": values, "voice": None})]


def levels(start, end, peak=-12, state="good", is_live=True, voice=None):
    times = np.arange(start, end, 0.1).tolist()
    return [(time, plain(Level(time, peak, state, is_live, voice))) for time in times]


def band(seconds, bits, loudness=0.2, voice=None):
    """What `--listen sound` says of a sound whose surprisal is `bits(time)`."""
    timed = []
    for time in np.arange(0.05, seconds, 0.05).tolist():
        values = {
            "sound_surprisal": bits(time),
            "sound_surprise": min(bits(time) / 40, 1),
            "sound_jolt": float(bits(time) > 50),
            "sound_loudness": loudness(time) if callable(loudness) else loudness,
            "sound_centroid": 1500 * 2 ** np.sin(7 * time),
        }
        timed.append((time, {"type": "signals", "time": time, "values": values, "voice": voice}))
    return timed


def chord(time, pitches, name, bits, jolt=0):
    """A left hand's keys, then what the engine says of them, with `bits` for each and for all."""
    keys = [
        (at, {"type": "key", "time": at, "pitch": pitch, "voice": None} | fields)
        for at, fields in [(time, {"velocity": 60, "surprisal": bits}), (time + 1, {"velocity": 0})]
        for pitch in pitches
    ]
    following = [("F#m7b5", 0.6), ("Bb", 0.3)]
    said = Chord(time, time + 0.05, pitches, name, bits, 2, 2, np.zeros(12), following, rarity=bits)
    return together(keys, [(said.complete, plain(said))], signals(said.complete, chord_jolt=jolt))


def together(*shows):
    return sorted((entry for show in shows for entry in show), key=lambda entry: entry[0])


def tell(page, messages, seconds=1):
    page.evaluate("([timed, s]) => (replay.load(timed), replay.run(s, 5))", [messages, seconds])


def shows(page, selector, text):
    eventually(lambda: text in page.text_content(selector))


def pixels(page, canvas="canvas"):
    """A canvas, as rows of RGBA."""
    address = page.locator(canvas).first.evaluate("(canvas) => canvas.toDataURL()")
    return decode(base64.b64decode(address.partition(",")[2]))


def warmth(image):
    """Which pixels have the colour of a surprise."""
    red, _, blue, alpha = np.moveaxis(image, 2, 0)
    return (red > blue + 40) & (alpha > 40)


def decode(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGBA")).astype(int)


def count(image, colour, alpha=255):
    """How many pixels are of about this colour and opacity."""
    return int((np.abs(image - [*colour, alpha]).max(axis=2) < 8).sum())


def writing(page):
    """Runs a frame, and gives each text drawn on a canvas, with its box and the canvas's size."""
    return page.evaluate("""() => {
        const { prototype } = CanvasRenderingContext2D;
        const { fillText } = prototype;
        const found = [];
        prototype.fillText = function (text, x, y) {
            fillText.call(this, text, x, y);
            const reach = this.measureText(text);
            const { id, clientWidth: width, clientHeight: height } = this.canvas;
            const left = x - reach.actualBoundingBoxLeft, right = x + reach.actualBoundingBoxRight;
            const top = y - reach.actualBoundingBoxAscent;
            const bottom = y + reach.actualBoundingBoxDescent;
            if (this.globalAlpha) found.push({ text, id, left, right, top, bottom, width, height });
        };
        replay.run(0.1, 10);
        prototype.fillText = fillText;
        return found;
    }""")
