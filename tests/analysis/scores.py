"""One little duet in every notation: a pickup, a grace note, a tie over the barline, a repeat."""

KERN = """!!!OTL: Duet
**kern\t**kern
*I"Cello\t*I"Flute
*k[f#]\t*k[f#]
*M3/4\t*M3/4
*MM60\t*MM60
4r\t4d
=1\t=1
2.G\t4g
.\t4f#
.\t[4b-
=2\t=2
2.D\t4b-]
.\t8qcc
.\t2a
=:|!\t=:|!
*-\t*-
"""

ABC = """X:1
T:Duet
M:3/4
L:1/4
Q:1/4=60
V:1 name="Flute"
V:2 name="Cello"
K:G
[V:1] D | "G"G F _B- |
[V:2] z | G,3 |
[V:1] B {c}A2 :|
[V:2] D,3 :|
"""


def _note(step, octave, quarters, alter=0, extra=""):
    pitch = f"<pitch><step>{step}</step><alter>{alter}</alter><octave>{octave}</octave></pitch>"
    if not quarters:
        return f"<note><grace/>{pitch}<type>eighth</type></note>"
    return f"<note>{pitch}<duration>{quarters}</duration>{extra}</note>"


_OPENING = """<measure number="0" implicit="yes"><attributes><divisions>1</divisions>
<key><fifths>1</fifths></key><time><beats>3</beats><beat-type>4</beat-type></time></attributes>"""
_START, _STOP = '<tie type="start"/>', '<tie type="stop"/>'

MUSICXML = f"""<?xml version="1.0" encoding="UTF-8"?>
<score-partwise version="4.0"><part-list>
<score-part id="P1"><part-name>Flute</part-name></score-part>
<score-part id="P2"><part-name>Cello</part-name></score-part></part-list>
<part id="P1">{_OPENING}<sound tempo="60"/>{_note("D", 4, 1)}</measure>
<measure number="1">
<harmony><root><root-step>G</root-step></root><kind>major</kind></harmony>
{_note("G", 4, 1)}{_note("F", 4, 1, 1)}{_note("B", 4, 1, -1, _START)}</measure>
<measure number="2">{_note("B", 4, 1, -1, _STOP)}{_note("C", 5, 0)}{_note("A", 4, 2)}
<barline><repeat direction="backward"/></barline></measure></part>
<part id="P2">{_OPENING}<note><rest/><duration>1</duration></note></measure>
<measure number="1">{_note("G", 3, 3)}</measure>
<measure number="2">{_note("D", 3, 3)}</measure></part>
</score-partwise>
"""

MEI = """<?xml version="1.0" encoding="UTF-8"?>
<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0">
<meiHead><fileDesc><titleStmt><title>Duet</title></titleStmt><pubStmt/></fileDesc></meiHead>
<music><body><mdiv><score>
<scoreDef meter.count="3" meter.unit="4" keysig="1s" midi.bpm="60"><staffGrp>
<staffDef n="1" lines="5"><label>Flute</label></staffDef><staffDef n="2" lines="5" label="Cello"/>
</staffGrp></scoreDef><section>
<measure n="0" metcon="false">
<staff n="1"><layer n="1"><note pname="d" oct="4" dur="4"/></layer></staff>
<staff n="2"><layer n="1"><rest dur="4"/></layer></staff></measure>
<measure n="1">
<staff n="1"><layer n="1"><note pname="g" oct="4" dur="4"/>
<note pname="f" oct="4" dur="4" accid.ges="s"/>
<note xml:id="a" pname="b" oct="4" dur="4"><accid accid="f"/></note></layer></staff>
<staff n="2"><layer n="1"><note pname="g" oct="3" dur="2" dots="1"/></layer></staff>
<tie startid="#a" endid="#b"/></measure>
<measure n="2" right="rptend">
<staff n="1"><layer n="1"><note xml:id="b" pname="b" oct="4" dur="4"/>
<note pname="c" oct="5" dur="8" grace="unacc"/><note pname="a" oct="4" dur="2"/></layer></staff>
<staff n="2"><layer n="1"><note pname="d" oct="3" dur="2" dots="1"/></layer></staff></measure>
</section></score></mdiv></body></music></mei>
"""

DUETS = {"duet.krn": KERN, "duet.abc": ABC, "duet.musicxml": MUSICXML, "duet.mei": MEI}
