"""MEI as editors write it, restated in the attributes that music21 reads."""

import re
from xml.etree.ElementTree import Element

_SHARPS_IN_ORDER = "fcgdaeb"
_CHILD_ATTRIBUTES = [
    ("meterSig", "count", "meter.count"),
    ("meterSig", "unit", "meter.unit"),
    ("keySig", "sig", "key.sig"),
    (".", "keysig", "key.sig"),
]


def restate(root: Element) -> None:
    for definition in (*root.iterfind(".//{*}scoreDef"), *root.iterfind(".//{*}staffDef")):
        for tag, name, attribute in _CHILD_ATTRIBUTES:
            child = definition if tag == "." else definition.find(f"{{*}}{tag}")
            if child is not None and name in child.attrib:
                definition.set(attribute, child.attrib[name])
        if (label := definition.find("{*}label")) is not None:
            definition.set("label", "".join(label.itertext()).strip())
    # A file that says anywhere how a note sounds is taken to say so wherever it matters.
    if root.find(".//*[@accid.ges]") is None:
        _sound_accidentals(root)


def first_tempo(root: Element) -> float | None:
    """Quarter notes a minute."""
    marked = root.find(".//*[@midi.bpm]")
    return None if marked is None else float(marked.attrib["midi.bpm"])


def _sound_accidentals(root: Element) -> None:
    """Give each note the accidental of its key signature, or of an earlier note in its bar."""
    signatures: dict[str | None, dict[str, str]] = {None: {}}  # By staff, and for the whole score.
    signature: dict[str, str] = {}
    carried: dict[tuple[str | None, str | None], str] = {}
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        if tag == "scoreDef" and "key.sig" in element.attrib:
            signatures = {None: _altered(element.attrib["key.sig"])}
        elif tag == "staffDef" and "key.sig" in element.attrib:
            signatures[element.get("n")] = _altered(element.attrib["key.sig"])
        elif tag == "staff":
            signature, carried = signatures.get(element.get("n"), signatures[None]), {}
        elif tag == "note":
            line = element.get("pname"), element.get("oct")
            signs = [each.attrib["accid"] for each in element.iter() if "accid" in each.attrib]
            if signs:
                carried[line] = signs[0]
            elif sign := carried.get(line, signature.get(line[0] or "")):
                element.set("accid", sign)


def _altered(signature: str) -> dict[str, str]:
    """For one such as "2s" or "3f"."""
    if not re.fullmatch(r"\d[sf]", signature):
        return {}
    letters = _SHARPS_IN_ORDER if signature[1] == "s" else _SHARPS_IN_ORDER[::-1]
    return dict.fromkeys(letters[: int(signature[0])], signature[1])
