"""Timed messages for the page, from the real engine, and a way to see what it drew."""

import base64
import io
import json

import numpy as np
from PIL import Image

from surprise_live.ensemble import Ensemble
from surprise_live.events import NoteOff, NoteOn
from surprise_live.messages import PROTOCOL_VERSION, Hello, to_json
from surprise_live.model.loading import load_predictor
from surprise_live.scoring import Scoring, VoiceRule


def plain(message):
    return json.loads(to_json(message))


def greeting(*state, voices=()):
    hello = plain(Hello(PROTOCOL_VERSION, "0", "lstm", "", list(voices), can_play=True))
    return [(0, hello | {"state": list(state)})]


def performance(notes, voice=None, **options):
    """What the server says of some (pitch, onset, release)."""
    rules = [VoiceRule(name=voice)] if voice else []
    ensemble = Ensemble(Scoring(voice=rules, **options), load_predictor("lstm"))
    timed = [(0, plain(ensemble.voices[voice].expectation))]
    events = [NoteOn(on, pitch, 100) for pitch, on, _ in notes]
    events += [NoteOff(off, pitch) for pitch, _, off in notes]
    for event in sorted(events, key=lambda event: event.time):
        timed += [(event.time, plain(message)) for message in ensemble.handle(event)]
    return timed


def signals(time, **values):
    return [(time, {"type": "signals", "time": time, "values": values, "voice": None})]


def together(*shows):
    return sorted((entry for show in shows for entry in show), key=lambda entry: entry[0])


def tell(page, messages, seconds=1):
    page.evaluate("([timed, s]) => (replay.load(timed), replay.run(s, 5))", [messages, seconds])


def pixels(page):
    """The main canvas, as rows of RGBA."""
    address = page.evaluate("document.querySelector('canvas').toDataURL()")
    return decode(base64.b64decode(address.partition(",")[2]))


def decode(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGBA")).astype(int)


def count(image, colour):
    """How many solid pixels are of about this colour."""
    return int((np.abs(image - [*colour, 255]).max(axis=2) < 8).sum())
