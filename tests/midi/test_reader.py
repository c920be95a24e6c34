import csv
import io
import json
import random
from collections import Counter
from pathlib import Path

import mido
import pytest

from surprise_live import SurpriseError, limits
from surprise_live.events import NoteOn
from surprise_live.midi.reader import MidiFile
from surprise_live.take import find_tracks
from tests.support import run

END = b"\0\xff\x2f\0"
TWO_NOTES = b"\0\x90\x3c\x50\x60\x3c\0\0\x3e\x50\x60\x3e\0"


def chunk(body, name=b"MTrk", length=None):
    return name + (len(body) if length is None else length).to_bytes(4) + body


def smf(*chunks, kind=1, division=96):
    return chunk(
        kind.to_bytes(2) + len(chunks).to_bytes(2) + division.to_bytes(2), b"MThd"
    ) + b"".join(chunks)


def onsets(data, tracks=None):
    events = MidiFile(data).events(tracks)
    return [(event.pitch, event.time) for event in events if isinstance(event, NoteOn)]


def random_file(seed):
    rng = random.Random(seed)
    file = mido.MidiFile(ticks_per_beat=rng.choice([24, 96, 480, 960]))
    for _ in range(rng.randint(1, 4)):
        track = file.add_track()
        for _ in range(60):
            at = {"time": rng.choice([0, 1, 127, 128, 20_000])}
            on = {"channel": rng.randrange(9), **at}
            choices = [
                mido.Message("note_on", note=rng.randrange(128), velocity=rng.randrange(128), **on),
                mido.Message("note_off", note=rng.randrange(128), **on),
                mido.Message("program_change", **on),
                mido.Message("pitchwheel", **on),
                mido.Message("sysex", data=[1] * rng.randrange(200), **at),
                mido.MetaMessage("set_tempo", tempo=rng.randint(200_000, 2_000_000), **at),
                mido.MetaMessage("text", text="MTrk", **at),
            ]
            track.append(rng.choices(choices, [8, 3, 1, 1, 1, 1, 1])[0])
    file.save(file=(data := io.BytesIO()))
    return file, data.getvalue()


@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_mido_on_well_formed_files(seed):
    file, data = random_file(seed)
    time, expected = 0, []
    for message in file:
        time += message.time
        if message.type == "note_on" and message.velocity:
            expected.append((message.note, pytest.approx(time)))
    assert onsets(data) == expected


@pytest.mark.parametrize("seed", range(10))
def test_damage_gives_ordered_notes_or_a_refusal(seed):
    rng, (_, whole) = random.Random(seed), random_file(seed)
    for _ in range(30):
        data = bytearray(whole[: rng.choice([len(whole), rng.randrange(1, len(whole))])])
        for _ in range(rng.randint(1, 8)):
            data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            notes = onsets(bytes(data))
        except SurpriseError:
            continue
        assert all(0 <= pitch < 128 for pitch, _ in notes)
        assert notes == sorted(notes, key=lambda note: note[1])


def test_a_file_cut_anywhere_keeps_the_notes_before_the_cut_and_warns():
    whole = smf(chunk(TWO_NOTES * 5 + END))
    for length in range(15, len(whole)):
        notes = onsets(whole[:length])
        assert notes == onsets(whole)[: len(notes)]
        assert len(notes) >= (length - 22) // len(TWO_NOTES) * 2
        assert MidiFile(whole[:length]).warnings


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + smf(chunk(TWO_NOTES + END)), id="RIFF"),
        pytest.param(bytes(128) + smf(chunk(TWO_NOTES + END)) + bytes(77), id="MacBinary"),
        pytest.param(smf(chunk(b"junk", b"XFIH"), chunk(TWO_NOTES + END)), id="unknown chunk"),
        pytest.param(smf(chunk(TWO_NOTES + END, length=7)) + b"\x1a" * 9, id="short and padded"),
        pytest.param(smf(chunk(TWO_NOTES, length=0)), id="no length and no end"),
        pytest.param(smf(chunk(END + TWO_NOTES + END)), id="an early end of track"),
        pytest.param(smf(chunk(TWO_NOTES)), id="no end of track"),
        pytest.param(smf(chunk(TWO_NOTES + END, length=0)), id="length never filled in"),
        pytest.param(smf(chunk(END, length=9), chunk(TWO_NOTES + END)), id="length too long"),
        pytest.param(smf(chunk(b"\0\xff\x59\2\x63\xff" + TWO_NOTES + END)), id="bad key"),
        pytest.param(smf(chunk(b"\0\xff\x51\3\0\0\0" + TWO_NOTES + END)), id="zero tempo"),
        pytest.param(smf(chunk(b"\0\x90\x3c\x50\x60\xf0\1\xf7\0\x3e\x50" + END)), id="after SysEx"),
        pytest.param(smf(chunk(TWO_NOTES + END), division=0xE808), id="SMPTE"),
        pytest.param(
            smf(chunk(TWO_NOTES[:7] + END), chunk(b"\0\x90\x3e\x50" + END), kind=2), id="type 2"
        ),
    ],
)
def test_awkward_files_read_like_clean_ones(data):
    assert onsets(data) == [(60, 0), (62, pytest.approx(0.5))]


def quantity(value):
    groups = [value >> shift & 0x7F for shift in range(0, value.bit_length() or 1, 7)]
    return bytes([0x80 | group for group in groups[:0:-1]] + groups[:1])


def after(*deltas):
    """A track with one note after each delta time."""
    return chunk(b"".join(quantity(delta) + b"\x90\x3c\x50" for delta in deltas) + END)


@pytest.mark.parametrize(
    ("data", "times", "warning"),
    [
        (smf(after(0, 55_440), division=55_440), [0, 0.5], "no SMPTE rate"),
        (smf(after(96, 2**28 - 48, 144)), [0.5, 0.5, 1], "timed before"),
        (smf(after(96, 2**32 - 48, 144)), [0.5, 0.5, 1], "timed before"),
        (smf(after(96, 2**64 - 48, 144)), [0.5, 0.5, 1], "timed before"),
        (smf(after(96, 123_456_789, 96)), [0.5, 0.5, 1], "must be damage"),
    ],
)
def test_impossible_times_are_mended_with_a_warning(data, times, warning):
    file = MidiFile(data)
    assert [event.time for event in file.events()] == pytest.approx(times)
    assert warning in file.warnings.pop()


def test_a_part_may_enter_after_three_hours():
    file = MidiFile(smf(after(192 * 3 * 3600)))
    assert [event.time for event in file.events()] == pytest.approx([3 * 3600])
    assert not file.warnings


DRUMS_ON_ONE = b"\0\xf0\x0a\x41\x10\x42\x12\x40\x11\x15\2\x18\xf7"


def on_port(number):
    return b"\0\xff\x21\1" + bytes([number])


@pytest.mark.parametrize("first", [on_port(0), b""])
def test_each_port_has_its_own_channels(first):
    data = smf(chunk(first + TWO_NOTES + END), chunk(on_port(1) + DRUMS_ON_ONE + TWO_NOTES + END))
    notes = [e for e in MidiFile(data).events(keep_drums=True) if isinstance(e, NoteOn)]
    assert [(note.port, note.is_drum) for note in notes] == [("file", False), ("file#2", True)] * 2


def test_a_conductor_track_sets_up_the_only_port():
    assert not onsets(smf(chunk(DRUMS_ON_ONE + END), chunk(on_port(3) + TWO_NOTES + END)))


@pytest.mark.parametrize("seed", range(5))
def test_no_jumble_of_midi_fragments_hangs_or_crashes_it(seed):
    rng = random.Random(seed)
    parts = [b"MTrk", END, TWO_NOTES, DRUMS_ON_ONE, on_port(1), b"\xff" * 11, b"\0\xff\x51\3"]
    parts += [b"\0\0\0\0", b"\0\xf0", b"\0\xf7", b"\0\xff", b"\0\xff\x21", b"\0\xc0", b"\x80" * 4]
    for _ in range(300):
        body = b"".join(rng.choice([*parts, rng.randbytes(2)]) for _ in range(rng.randrange(40)))
        file = MidiFile(smf(chunk(body), kind=rng.randrange(4), division=rng.getrandbits(16) | 1))
        times = [event.time for event in file.events()]
        assert times == sorted(times)
        assert len(times) <= len(body)
        assert len(file.track_names()) <= 1 + body.count(b"MTrk")


def test_a_track_is_picked_by_number_or_name():
    file = MidiFile(smf(chunk(b"\0\xff\3\4Bass" + END), chunk(b"\0\xff\3\7Flute 1" + END)))
    names = file.track_names()
    assert [find_tracks(names, [name]) for name in ("1", "bass", "FLU")] == [{1}, {1}, {2}]
    with pytest.raises(SurpriseError, match="choose from: 1 Bass, 2 Flute 1"):
        find_tracks(names, ["3"])


def test_too_many_notes_or_tracks_are_refused_before_any_is_played(monkeypatch):
    monkeypatch.setattr(limits, "FILE_NOTES", 9)
    with pytest.raises(SurpriseError, match="more than 9 notes"):
        MidiFile(smf(chunk(TWO_NOTES * 5 + END)))
    with pytest.raises(SurpriseError, match="tracks"):
        MidiFile(smf(*[chunk(END)] * (limits.FILE_TRACKS + 1)))


def test_the_public_collection_of_awkward_files(data):
    folder = data / "conformance" / "midi-files"
    result = run("analyze", "--all-notes", "--format", "jsonl", ".", cwd=folder)
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    counts = Counter(Path(row["file"]).as_posix() for row in rows)
    for case in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        refused = f"{Path(case['file'])}: not a MIDI file" in result.stderr
        assert ("refuse" if refused else str(counts[case["file"]])) == case["expected"], case
    last = {Path(row["file"]).stem: row["time"] for row in rows}
    names = ["smpte-25fps-40", "tempo-in-second-track", "unknown-meta-with-delta"]
    assert [last[name] for name in names] == pytest.approx([3.5, 7, 4])
    assert result.returncode == 1
