"""ABC as people write it, rearranged into the part of it that music21 reads rightly."""

import re
from collections.abc import Iterator
from fractions import Fraction

_TUNE_START = re.compile(rb"(?:^|(?<=[\r\n])|(?<=^\xef\xbb\xbf))X:")
_SHARED_LINE = re.compile(rb"^(?:[LM]:|%%propagate-accidentals).*\n", re.MULTILINE)
_INLINE_FIELD = re.compile(r"\[([A-Za-z]:[^\]|]*)\]")
_FIELD = re.compile(r"[A-Za-z]:(?![|:])")
# Chord symbols, remarks and ornaments. music21 loses the note after some of them.
_UNSOUNDED = re.compile(r'"[^"]*"|![^!\s|]*!|\+[^+\s|]*\+|[H-Wh-wy~]')
_BARS_OF_REST = re.compile(r"[XZ](\d{0,3})")
_FRACTION = re.compile(r"([1-9]\d*)/([1-9]\d*)")


def tunes_of(book: bytes) -> list[bytes]:
    """Each tune of a file, with the defaults that stand above the first."""
    preamble, *tunes = _TUNE_START.split(book)
    shared = b"".join(_SHARED_LINE.findall(preamble))
    return [shared + b"X:" + tune for tune in tunes] or [book]


def voices_of(tune: str) -> list[tuple[str, str]]:
    """The name of each voice, and a tune that has that voice alone."""
    header, names = list[str](), dict[str, str]()
    bodies: dict[str, list[str]] = {}
    voice, has_key = "", False
    for line in map(str.strip, tune.splitlines()):
        if not line and bodies:
            break  # What follows an empty line is free text.
        for piece in filter(str.strip, _pieces(line)):
            if piece.startswith("V:") and piece[2:].split():
                number = piece[2:].split()[0]
                name = re.search(r'\b(?:name|nm)="([^"]*)"', piece)
                names[number] = name[1] if name else names.get(number, number)
                voice = number if has_key or not voice else voice
            elif _FIELD.match(piece) and piece[0] not in "KLMQ":
                continue
            elif has_key:
                bodies.setdefault(voice, []).append(piece)
            elif _FIELD.match(piece) or piece.startswith("%%"):
                header.append(piece)
                has_key = piece.startswith("K:")
    if not has_key:
        raise ValueError("it has no K: line")
    if names and all(map(_FIELD.match, bodies.get("", ()))):
        header += bodies.pop("", [])
    return [(names.get(v, ""), "\n".join(_plain(header, body))) for v, body in bodies.items()]


def _pieces(line: str) -> list[str]:
    """Fields and stretches of music, without comments."""
    if line.startswith("%%propagate-accidentals"):
        return [line]
    line = line.partition("%")[0]
    return [line] if _FIELD.match(line) else _INLINE_FIELD.split(line)


def _plain(header: list[str], body: list[str]) -> Iterator[str]:
    yield "%abc-2.1"  # From this version, music21 carries an accidental through its bar.
    yield "X:1"
    if not any(line.startswith(("L:", "M:")) for line in header):
        yield "L:1/8"
    lengths = {"M": Fraction(1)}

    def rests(match: re.Match[str]) -> str:
        unit = lengths.get("L", Fraction(1, 16 if lengths["M"] < Fraction(3, 4) else 8))
        return "|".join([f"z{lengths['M'] / unit}"] * int(match[1] or 1))

    for line in (*header, *body):
        if not (_FIELD.match(line) or line.startswith("%%")):
            line = _BARS_OF_REST.sub(rests, _UNSOUNDED.sub("", line).replace("x", "z"))
            if "&" in line:
                raise ValueError("an & overlays two voices; write them as V: voices")
        elif line[0] in "LM":
            length = _FRACTION.search(line)
            lengths[line[0]] = Fraction(length[0]) if length else Fraction(1)
        yield line
    yield ""
