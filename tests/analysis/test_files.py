"""Scores, note lists, and folders that hold a bit of everything."""

import io
import shutil
import zipfile
from pathlib import Path

import mido
import pandas as pd
import pytest

from surprise_live import SurpriseError, score
from surprise_live.events import NoteOn
from surprise_live.sources import library
from surprise_live.take import open_path
from tests.analysis.scores import DUETS, KERN, MEI, MUSICXML
from tests.support import SCALE

pytestmark = pytest.mark.filterwarnings("ignore:.*grace note")

FLUTE = [(62, 0, 1), (67, 1, 1), (66, 2, 1), (70, 3, 2), (69, 5, 2)]
CELLO = [(55, 1, 3), (50, 4, 3)]


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def notes_of(path, **options):
    scores = score(path, all_notes=True, **options)
    return list(
        zip(*(scores[name].tolist() for name in ("pitch", "time", "duration")), strict=True)
    )


def compressed(text):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        rootfile = '<rootfiles><rootfile full-path="a/score.xml"/></rootfiles>'
        archive.writestr("META-INF/container.xml", f"<container>{rootfile}</container>")
        archive.writestr("a/score.xml", text)
    return data.getvalue()


SAVED = {
    **DUETS,
    "duet.mxl": compressed(MUSICXML),
    "wide.xml": MUSICXML.replace("UTF-8", "UTF-16").encode("utf-16"),
    "bare.mei": MEI.replace(' accid.ges="s"', ""),
    "windows.KRN": DUETS["duet.krn"].replace("\n", "\r\n").encode("utf-8-sig"),
    "windows.abc": DUETS["duet.abc"].replace("\n", "\r\n").encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_notation_gives_the_same_notes_and_their_places(write, name):
    path = write(name, SAVED[name])
    with pytest.warns(UserWarning, match="left out 1 grace note"):
        flute = score(path, track="flute")
    assert flute["surprisal"].tolist() == score(FLUTE)["surprisal"].tolist()
    assert flute["bar"].tolist() == [0, 1, 1, 1, 2]
    assert flute["beat"].tolist() == [3, 1, 2, 3, 2]
    assert flute["spelling"].tolist() == ["D4", "G4", "F#4", "Bb4", "A4"]
    assert set(flute["part"]) == {"Flute"}
    assert sorted(notes_of(path, track=[1, "Cello"])) == sorted(FLUTE + CELLO)


def test_keys_and_chords_have_places_and_a_midi_file_beside_a_score_has_none(write, table, tune):
    path = write("duet.krn", DUETS["duet.krn"])
    keys, chords = score(path, rows="keys"), score(path, rows="chords")
    assert keys["part"][:3].tolist() == ["Flute", "Cello", "Flute"]
    assert list(zip(chords["bar"], chords["beat"], strict=True))[-2:] == [(2, 1), (2, 2)]
    assert [table(path, tune)[at]["bar"] for at in (0, -1)] == ["0", ""]
    assert "bar" not in table(tune)[0]


@pytest.mark.filterwarnings("ignore:.*mixes parts")
def test_parts_in_unison_keep_their_own_places_or_are_counted_as_one_key(write, analyzed):
    path = write("unison.krn", '**kern\t**kern\n*I"Alto\t*I"Soprano\n4d-\t4c#\n*-\t*-\n')
    assert analyzed(path).stderr == "surprise-live: ignored 1: echo or doubled note\n"
    scores = score(path, all_notes=True)
    assert dict(zip(scores["part"], scores["spelling"], strict=True)) == {
        "Soprano": "C#4",
        "Alto": "Db4",
    }


def test_a_clarinet_sounds_as_it_is_heard_and_the_tempo_can_change(write):
    lower = "<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose></attributes>"
    text = MUSICXML.replace("</attributes>", lower, 1)
    text = text.replace('<measure number="2">', '<measure number="2"><sound tempo="120"/>', 1)
    assert notes_of(write("b-flat.xml", text), track=1)[-2:] == [(68, 3, 1.5), (67, 4.5, 1)]


@pytest.mark.parametrize(
    ("music", "notes"),
    [
        ("^c c =c2|c4|", [(73, 0, 0.5), (73, 0.5, 0.5), (72, 1, 1), (72, 2, 2)]),
        ("[ce]4-|[ce]4|", [(72, 0, 4), (76, 0, 4)]),
        ("C4|Z2|x2D2|", [(60, 0, 2), (62, 7, 1)]),
        ('HC2 !fermata!D "Am"TE|', [(60, 0, 1), (62, 1, 0.5), (64, 1.5, 0.5)]),
        ("F4|[K:G]F4|\nw: la la\n\nA fine tune", [(65, 0, 2), (66, 2, 2)]),
    ],
)
def test_abc_as_people_write_it(write, music, notes):
    assert notes_of(write("tune.abc", f"X:1\nM:4/4\nL:1/4\nK:C\n{music}\n")) == notes


def test_a_book_of_abc_is_a_piece_for_each_tune(write):
    book = write("book.abc", "L:1/4\n\nX:1\nK:C\nCD|\n\nX:7\nK:D\nFG|\n")
    scores = score(book)
    assert [Path(name).name for name in scores["file"][::2]] == ["book.abc#1", "book.abc#2"]
    assert notes_of(f"{book}#2") == [(66, 0, 0.5), (67, 0.5, 0.5)]
    take = open_path(book)
    assert [event.pitch for event in take.events() if isinstance(event, NoteOn)] == [60, 62]
    assert "book.abc#2" in take.warnings.pop()
    with pytest.raises(SurpriseError, match="choose from 1 to 2"):
        score(f"{book}#3")


@pytest.mark.parametrize("name", ["a.krn", "a.abc", "a.xml", "a.mxl", "a.mei", "a.csv"])
@pytest.mark.parametrize("content", [b"", b"not music", b"PK\3\4\xff", b"<html/>"])
def test_what_is_not_a_score_is_refused_by_name(write, name, content):
    with pytest.raises(SurpriseError, match=f"{name}: (not readable as|no column)"):
        score(write(name, content))


def test_what_the_parser_skips_is_reported(write):
    with pytest.warns(UserWarning, match="not understood.*4zz"):
        score(write("typo.krn", "**kern\n4c\n4zz\n4d\n*-\n"))


TABLES = [
    "pitch,time,duration\n60,0,0.5\n61,0.5,1.25\n",
    "My tune;;\r\n;;\r\nOnset (s);Duration (s);MIDI pitch\r\n0;0,5;60\r\n;;\r\n0,5;1,25;61\r\n",
    "sep=,\nnote, start_ms, end_ms, remark\nC4, 0, 500, a; b\nC#4, 500, 1750,\n",
    "pitch\tonset\tdur\n60.0\t0\t.5\n61.0\t5e-1\t1.25\n".encode("utf-16"),
    "pitch;time_ms;duration_ms\n60;0;500\n61;500;1.250,0\n",
    '"Pitch","Duration"\n"60","0.5"\n"Db4","1.25"'.encode("utf-8-sig"),
]


@pytest.mark.parametrize("content", TABLES)
def test_a_note_list_as_spreadsheets_save_it(write, content):
    assert notes_of(write("notes.csv", content)) == [(60, 0, 0.5), (61, 0.5, 1.25)]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("pitch,onset_beats\n60,0\n", "no column is headed time"),
        ("pitch,time\n60,0\n,1\n", "line 3: it has no pitch"),
        ("pitch,time\n60,0\nTotal,1\n", "line 3: the pitch 'Total' is not a number"),
        ("pitch,time\n60,0,5\n", "line 2: it has more cells"),
        ('pitch,time_ms\n60,"1,250"\n', "line 2: the time '1,250' can be read in two ways"),
        ("pitch;time\n60;0,5\n62;1.250\n", "line 3: .* two ways"),
        ("pitch;time_ms\n60;0\n62;1.250\n", "line 3: .* two ways"),
        ("pitch,time\n440,0\n", "line 2: pitch must be"),
        ("piece,pitch,time\na,60,0\nb,60,0\n", "line 3: a second piece"),
        ("pitch,time,time\n60,0,1\n", "two columns"),
    ],
)
def test_a_note_list_in_doubt_is_refused_with_its_line(write, content, complaint):
    with pytest.raises(SurpriseError, match=complaint):
        score(write("notes.csv", content))


def test_a_data_frame_scores_as_its_notes_do_and_has_parts():
    frame = pd.DataFrame(FLUTE + CELLO, columns=["pitch", "onset", "duration"])
    frame["part"] = ["flute"] * 5 + ["cello"] * 2
    assert notes_of(frame, track="cello") == CELLO
    assert notes_of(pd.DataFrame(score(FLUTE))) == notes_of(score(FLUTE)) == FLUTE
    with pytest.raises(ValueError, match="row 1: it has no pitch"):
        score(pd.DataFrame({"pitch": [60, None], "time": [0, 1]}))


@pytest.fixture
def band(tmp_path):
    def part(name, pitch, rest):
        on = mido.Message("note_on", note=pitch, time=rest)
        return [mido.MetaMessage("track_name", name=name), on, on.copy(velocity=0, time=480)]

    parts = part("Flute", 80, 0), part("Oboe", 78, 480), part("Bass", 40, 0)
    mido.MidiFile(tracks=list(parts)).save(tmp_path / "band.mid")
    return tmp_path / "band.mid"


def test_tracks_add_up(table, band):
    rows = table(band, "--track", "bass", "--track", "2", "--all-notes")
    assert [row["pitch"] for row in rows] == ["40", "78"]


def test_a_melody_that_mixes_parts_and_the_notes_left_out_are_reported(analyzed, band, tune):
    mixture, accompaniment = analyzed(band).stderr.splitlines()
    assert "1 of part 1, 1 of part 2); follow one with --track" in mixture
    assert "left out 1 of 3 keys as accompaniment" in accompaniment
    for quiet in ([band, "--track", "1"], [band, "--all-notes"], [band, "--rows=keys"], [tune]):
        assert analyzed(*quiet).stderr == ""


def test_a_folder_gives_all_its_music_and_counts_the_rest(analyzed, write, tune, monkeypatch):
    folder = tune.parent
    shutil.copy(Path(__file__).parents[1] / "released" / "files" / "take.jsonl", folder)
    write("duet.xml", MUSICXML), write("list.csv", TABLES[0])
    write("results.csv", analyzed(tune).stdout), write("ratings.csv", "listener,rating\n1,5\n")
    write("log.jsonl", "{}"), write("project.xml", "<project/>"), write(".DS_Store", "")
    result = analyzed(folder)
    files = pd.read_csv(io.StringIO(result.stdout)).file.unique()
    assert [Path(file).name for file in files] == ["duet.xml", "list.csv", "take.jsonl", "tune.mid"]
    assert "passed over 4 files: 2 .csv, 1 .jsonl, 1 .xml" in result.stderr

    monkeypatch.setattr(library, "find_spec", lambda name: None)
    assert "1 .jsonl; to read scores, pip install music21" in analyzed(folder).stderr


def test_score_takes_folders_and_several_models_and_outlives_a_bad_file(write, tune):
    write("bad.mid", "not music")
    with pytest.warns(UserWarning, match="bad.mid: left out: not a MIDI file"):
        frame = pd.DataFrame(score(tune.parent, model=["lstm", "temperley"], keys="C4-G4"))
    assert set(frame.file) == {str(tune)}
    assert frame.model.tolist() == ["lstm", "temperley"] * 5
    assert len(score([tune, tune])["file"]) == 2 * len(SCALE)
    with pytest.raises(SurpriseError, match=r"gone\.mid"):
        score([tune, tune.with_name("gone.mid")])
    with pytest.raises(SurpriseError, match="did you mean 'silence'"):
        score(tune, silense=0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Note,Hz,Onset\n1,440,0\n2,494,1\n3,523,2", "'Note' only counts the rows"),
        ("onset,dur,cpitch\n0,24,60\n24,24,62\n48,12,64", "'onset' seems not to be in seconds"),
        ("time,pitch\n0,60\n500,62\n1000,64", r"head it 'time \(s\)' or 'time \(ms\)'"),
        ("Onset (beats),pitch\n0,60\n1,62", "beats will not do"),
    ],
)
def test_numbers_that_mean_something_else_are_refused(tmp_path, text, cause):
    (path := tmp_path / "notes.csv").write_text(text)
    with pytest.raises(SurpriseError, match=cause):
        score(path)


def test_slow_notes_are_taken_at_their_headings_word(tmp_path):
    (path := tmp_path / "notes.csv").write_text("time (s),pitch\n0,60\n8,62\n16,64")
    assert score(path)["time"].tolist() == [0, 8, 16]


def test_old_kern_names_its_parts_and_all_notes_says_that_it_mixes_them(tmp_path):
    text = KERN.replace('*I"Cello', "*I:[BASSO]").replace('*I"Flute', "*I:[SOPRANO]")
    (path := tmp_path / "duet.krn").write_text(text)
    assert set(score(path, track="soprano")["part"]) == {"SOPRANO"}
    with pytest.warns(UserWarning, match="mixes parts"):
        score(path, all_notes=True)
