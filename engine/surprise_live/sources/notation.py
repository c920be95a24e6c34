"""Scores in kern, MusicXML, MEI and ABC, read through music21.

Each note sounds once, in the order of the page: tied notes are one, grace notes are left out and
repeats are not taken.
"""

import io
import re
import sys
import warnings
import zipfile
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from music21 import abcFormat, converter, harmony, meter, stream, tempo, tie
from music21.mei.base import MeiToM21Converter
from music21.musicxml.xmlToM21 import MusicXMLImporter

from surprise_live import limits
from surprise_live.errors import SurpriseError, reason
from surprise_live.sources import abc, mei
from surprise_live.sources.sheet import Place, Sheet, WrittenNote, text_of

_DEFAULT_QUARTER_SECONDS = 0.5
_SLACK = 1e-6  # Quarter notes.
_QUOTED_CHARACTERS = 200

_Part = tuple[str, Any]  # A name and a music21 Part.


def read_score(data: bytes, notation: str) -> Sheet:
    """`notation` is one of `library.NOTATIONS`' values."""
    try:
        # music21 prints what it cannot make out, and carries on.
        with redirect_stderr(io.StringIO()) as printed, warnings.catch_warnings(action="ignore"):
            sheet = _sheet(_PARSERS[notation](data), numbers_bars=notation == "ABC")
    except SurpriseError:
        raise
    except Exception as error:  # A parser of free text can raise anything.
        cause = reason(error)[:_QUOTED_CHARACTERS]
        raise SurpriseError(f"not readable as {notation} ({cause}); export it again") from error
    if complaint := " ".join(printed.getvalue().split())[:_QUOTED_CHARACTERS]:
        sheet.warnings.add(f"some of it was not understood, so check its notes: {complaint}")
    return sheet


def _kern(data: bytes) -> list[_Part]:
    lines = [line for line in text_of(data).splitlines() if line.strip()]
    if not any("**kern" in line for line in lines):
        raise ValueError("it has no **kern spine")
    score = converter.parseData("\n".join(lines), format="humdrum")
    if isinstance(score, stream.Opus):
        raise SurpriseError("holds several pieces; give each a file of its own")
    # music21 knows the codes of instruments, but not their free names. Its last spine comes first.
    spines = next(line for line in lines if line.startswith("**")).split("\t")
    named = next((line for line in lines if re.search('[*]I[":]', line)), "").split("\t")
    names = [name for name, spine in zip(named, spines, strict=False) if spine == "**kern"][::-1]
    parts = _parts(score)
    if len(named) != len(spines) or len(names) != len(parts):
        return parts
    pairs = zip(names, parts, strict=True)
    return [(name[3:].strip("[]") or known, part) for name, (known, part) in pairs]


def _musicxml(data: bytes) -> list[_Part]:
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            container = ElementTree.fromstring(_unpacked(archive, "META-INF/container.xml"))
            data = _unpacked(archive, container.findall(".//{*}rootfile")[0].attrib["full-path"])
    root = ElementTree.fromstring(data)
    if root.tag.endswith("}mei"):
        return _mei(data)
    if root.tag != "score-partwise":
        raise ValueError(f"it holds <{root.tag}>, not <score-partwise>")
    return _parts(MusicXMLImporter().xmlRootToScore(root))


def _mei(data: bytes) -> list[_Part]:
    root = ElementTree.fromstring(data)
    mei.restate(root)
    score: Any = MeiToM21Converter(ElementTree.tostring(root, "unicode")).run()
    written = len(root.findall("{*}music//{*}note[@pname]"))
    if (read := sum(len(note.pitches) for note in score.recurse().notes)) < written:
        print(f"{written - read:,} notes, perhaps in <app> or <choice>", file=sys.stderr)
    if rate := mei.first_tempo(root):
        score.parts[0].insert(0, tempo.MetronomeMark(number=rate))
    return _parts(score)


def _abc(data: bytes) -> list[_Part]:
    return [(name, _abc_voice(text)) for name, text in abc.voices_of(text_of(data))]


def _abc_voice(text: str) -> Any:
    handler = abcFormat.ABCFile().readstr(text)
    part = abcFormat.translate.abcToStreamScore(handler).parts[0]
    # music21 reads the ties of chords, and then leaves them behind.
    tokens = [token for token in handler.tokens if isinstance(token, abcFormat.ABCChord)]
    chords = [note for note in part.recurse().notes if note.isChord]
    for token, chord in zip(tokens, chords, strict=False) if len(tokens) == len(chords) else ():
        if token.tie or "-" in token.src:
            chord.tie = tie.Tie(token.tie or "start")
    return part


_PARSERS = {"kern": _kern, "MusicXML": _musicxml, "MEI": _mei, "ABC": _abc}


def _unpacked(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > limits.FILE_BYTES:
        most = limits.FILE_BYTES // limits.MEGABYTE
        raise SurpriseError(f"unpacks to more than {most} MB; split the score")
    with archive.open(name) as file:
        return file.read(limits.FILE_BYTES)


def _parts(score: Any) -> list[_Part]:
    for part in score.parts:
        if part.atSoundingPitch is False:
            part.toSoundingPitch(inPlace=True)
    return [(part.partName or "", part) for part in score.parts]


@dataclass(slots=True)
class _Tone:
    """Times are in quarter notes."""

    start: float
    end: float
    pitch: Any
    tie: str | None
    bar: int | None
    beat: float | None


def _sheet(parts: Sequence[_Part], *, numbers_bars: bool) -> Sheet:
    clock, names = _Clock([part for _, part in parts]), [name for name, _ in parts]
    notes, graces = [], 0
    for number, (name, part) in enumerate(parts, 1):
        label = name if name and names.count(name) == 1 else f"{number} {name}".strip()
        tones = list(_tones(part, numbers_bars))
        sounded = [tone for tone in tones if tone.end > tone.start]
        graces += len(tones) - len(sounded)
        for tone in _tied(sounded):
            start, pitch = clock.seconds(tone.start), tone.pitch
            place = Place(
                tone.bar, tone.beat, label, f"{pitch.name.replace('-', 'b')}{pitch.octave}"
            )
            duration = clock.seconds(tone.end) - start
            notes.append(WrittenNote(round(pitch.ps), start, duration, part=number, place=place))
    notes.sort(key=lambda note: note.pitch)  # A chord's keys go down from the bass up.
    left_out = {f"left out {graces:,} grace note{'s' * (graces > 1)}"} if graces else set()
    return Sheet(notes, names, clock.first_quarter, left_out)


def _tones(part: Any, numbers_bars: bool) -> Iterator[_Tone]:
    """With `numbers_bars`, they are counted from 1, after a pickup, as ABC has no numbers."""
    bars = list(part.getElementsByClass(stream.Measure))
    signature = part.recurse().getElementsByClass(meter.TimeSignature).first()
    number = 0
    for bar in bars:
        signature = bar.timeSignature or signature
        lacking = signature.barDuration.quarterLength - bar.highestTime if signature else 0
        is_pickup = bar is bars[0] and len(bars) > 1 and lacking > _SLACK
        lead = lacking if is_pickup else bar.paddingLeft
        number += not lead
        for tone in _tones_in(bar, float(bar.offset)):
            tone.bar = number if numbers_bars else bar.number
            if signature:
                tone.beat = round(1 + (tone.start - bar.offset + lead) / _beat(signature), 6)
            yield tone
    yield from _tones_in(part.getElementsNotOfClass(stream.Measure).stream(), 0)


def _tones_in(music: Any, origin: float) -> Iterator[_Tone]:
    for written in (walk := music.recurse().notes):
        if isinstance(written, harmony.Harmony):
            continue  # A chord symbol.
        start = origin + float(walk.currentHierarchyOffset())
        end = start + float(written.quarterLength)
        for note in getattr(written, "notes", [written]):
            if hasattr(note, "pitch"):  # Drums have none.
                yield _Tone(start, end, note.pitch, note.tie and note.tie.type, None, None)


def _beat(signature: Any) -> float:
    is_compound = signature.numerator > 3 and signature.numerator % 3 == 0
    return float((3 if is_compound else 1) * 4 / signature.denominator)


def _tied(tones: Sequence[_Tone]) -> list[_Tone]:
    whole: list[_Tone] = []
    open_ties: list[_Tone] = []
    for tone in sorted(tones, key=lambda tone: tone.start):
        open_ties = [held for held in open_ties if held.end > tone.start - _SLACK]
        held = next((held for held in open_ties if _continues(tone, held)), None)
        if held:
            held.end = tone.end
            open_ties.remove(held)
        else:
            whole.append(tone)
        if tone.tie in ("start", "continue"):
            open_ties.append(held or tone)
    return whole


def _continues(tone: _Tone, held: _Tone) -> bool:
    """A tie carries an accidental over the barline, where it is not written again."""
    is_on_its_line = tone.pitch.diatonicNoteNum == held.pitch.diatonicNoteNum
    is_carried = is_on_its_line and tone.tie in ("stop", "continue") and tone.beat == 1
    return abs(held.end - tone.start) < _SLACK and (tone.pitch.ps == held.pitch.ps or is_carried)


class _Clock:
    """From quarter notes to seconds, by the metronome marks. A word such as Allegro is not one."""

    def __init__(self, parts: Sequence[Any]) -> None:
        quarters = {0.0: _DEFAULT_QUARTER_SECONDS}  # The length of one, from each time on.
        for part in reversed(parts):
            for mark in (walk := part.recurse().getElementsByClass(tempo.MetronomeMark)):
                is_given = mark.numberSounding or not mark.numberImplicit
                if is_given and (rate := mark.getQuarterBPM()):
                    quarters[float(walk.currentHierarchyOffset())] = 60 / rate
        self.first_quarter = quarters[0.0]
        self._changes = [(0.0, 0.0, self.first_quarter)]
        for start in sorted(quarters)[1:]:
            self._changes.append((start, self.seconds(start), quarters[start]))

    def seconds(self, quarters: float) -> float:
        latest = max(bisect(self._changes, quarters, key=lambda change: change[0]) - 1, 0)
        start, seconds, quarter = self._changes[latest]
        return seconds + (quarters - start) * quarter
