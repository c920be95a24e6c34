"""Files in a show: sets, passages, and why one plays nothing."""

import pytest

from surprise_live.events import Control, NoteOn, Unplug
from surprise_live.take import Take
from tests.support import SCALE, line, read_log, run, write_midi


def test_a_set_of_files_plays_one_passage_of_each_in_turn(tmp_path):
    up = write_midi(tmp_path / "up.mid", line(SCALE, gap=1))
    down = write_midi(tmp_path / "down.mid", line(SCALE[::-1], gap=1))
    passage, log = ("--start", 2, "--end", 4.5), tmp_path / "log"
    assert (
        run("play", up, down, *passage, "--speed", 9, "--port", 0, "--jsonl", log).returncode == 0
    )
    notes = [(note["pitch"], note["index"]) for note in read_log(log, "note")]
    assert notes == [(64, 0), (65, 1), (67, 2), (69, 0), (67, 1), (65, 2)]
    assert sum(key["velocity"] == 0 for key in read_log(log, "key")) == 6
    names = [status["playing"] for status in read_log(log, "status") if status["playing"]]
    assert list(dict.fromkeys(names)) == ["up.mid", "down.mid"]


def test_a_passage_starts_with_the_pedal_where_it_was_and_lasts_to_its_end():
    events = [Control(1, 64, 127), NoteOn(2, 60, 80), NoteOn(11, 62, 80), NoteOn(30, 64, 80)]
    passage = Take(lambda: iter(events), set()).passage(10, 14)
    assert list(passage.events()) == [Control(0, 64, 127), NoteOn(1, 62, 80), Unplug(4)]


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([], "it has no notes"),
        ([NoteOn(500, 38, 80, 10, is_drum=True)], "it has only drums; --keep-drums"),
        ([NoteOn(500, 38, 80)], "the channel and key filters leave none"),
    ],
)
def test_a_file_that_plays_nothing_says_why_at_once(show, events, cause):
    show = show(keys="60-72")
    playback = show.session.play(events, "song.mid")
    show.run_until(lambda: playback.is_over)
    [warning] = show.session.status().warnings
    assert warning.startswith(f"song.mid: {cause}")
    show.session.stop_playing()
    assert not show.session.status().warnings
