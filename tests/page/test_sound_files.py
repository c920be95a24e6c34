"""Files of sound and a microphone, against the running command: what is sent, and what is heard."""

from contextlib import closing

import numpy as np
import pytest

from surprise_plugins.listeners.sound.listener import CHANNELS
from tests.page.shows import greeting, shows
from tests.sound.tunes import LEAD_IN, TUNE, JackPlayer, plucked, save
from tests.support import eventually, receive

SPY = """
    window.tones = 0;
    window.players = [];
    window.parts = [];
    const { start } = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function (time) {
        tones += 0.5; // Each has two oscillators.
        start.call(this, time);
    };
    window.Audio = class extends Audio {
        constructor(address) {
            players.push(super(address));
        }
    };
    window.playing = () => players.filter(({ paused }) => !paused).map((each) => each.currentTime);
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (data) {
        if (data.byteLength) parts.push(data.byteLength);
        send.call(this, data);
    };
    // A slow network: while `isStuck`, the third part does not leave.
    Object.defineProperty(WebSocket.prototype, "bufferedAmount", {
        get: () => Number(Boolean(window.isStuck) && parts.length > 2),
    });
    const { now } = performance;
    performance.now = () => now.call(performance) + 400 * parts.length;
"""

# Sends a show's messages to a Playback, and gives the place in the file after each.
FOLLOW = """async (times) => {
    const audio = { paused: true, play: async () => (audio.paused = false) };
    window.Audio = function () { return audio; };
    const { Playback } = await import("./playback.js");
    const playback = new Playback(new File([], "song.wav"));
    playback.follow({ type: "reset", cause: "request", time: 100 }, true);
    return times.map((time) => {
        audio.currentTime += 0.1;
        playback.follow({ type: "level", time: 100 + time, is_live: false }, true);
        return audio.currentTime;
    });
}"""


@pytest.fixture
def song(tmp_path):
    """Nearly a minute long, and too large for one message."""
    return save(tmp_path / "song.wav", plucked(16 * TUNE))


def choose(page, path):
    with page.expect_file_chooser() as chooser:
        page.click("#open")
    chooser.value.set_files(path)


def test_a_song_goes_in_parts_and_is_heard_in_place_of_the_synth(start, visit, song):
    server = start()
    page = visit(server, script=SPY)
    with server.connect() as client:
        choose(page, song)
        began = receive(client, "reset")["time"]
        assert [receive(client, "note")["pitch"] for _ in TUNE[:3]] == TUNE[:3]
        assert sum(page.evaluate("parts")) == song.stat().st_size > 4 << 20
        eventually(lambda: page.evaluate("playing()[0] > 1"))
        shows(page, "#level", "Sound file")
        shows(page, "#status", "Notes from a file of sound")

        page.click("#sound")
        assert not page.evaluate("playing()")
        paused = page.evaluate("players[0].currentTime")
        receive(client, "level", lambda level: level["time"] - began > paused + 1.5)
        page.click("#sound")
        eventually(lambda: page.evaluate("playing()"))
        assert page.evaluate("playing()")[0] > paused + 1  # It has caught up with the show.

        choose(page, song)  # The same again, from the top.
        eventually(lambda: page.evaluate("players[0].paused && playing().length === 1"))
    page.click("#stop")
    eventually(lambda: not page.evaluate("playing()"))
    page.wait_for_selector("#level", state="hidden")
    assert page.evaluate("tones") == 0


def test_the_file_keeps_in_step_but_does_not_jump_for_a_late_message(replay):
    page, steady = replay(greeting(), seconds=0.1), 0.1 + np.arange(25) / 10
    late = np.where((steady > 0.5) & (steady < 1.3), steady - 0.4, steady)
    assert page.evaluate(FOLLOW, late.tolist()) == pytest.approx(steady - 0.1)
    for slip in (0.5, -0.5):
        slipped = np.where(steady > 1, steady + slip, steady)
        assert page.evaluate(FOLLOW, slipped.tolist())[-1] == pytest.approx(slipped[-1] - 0.1)


def test_the_synth_plays_what_the_browser_cannot(start, visit, tmp_path):
    page = visit(start(), script=SPY)
    choose(page, save(tmp_path / "tune.aiff", plucked(TUNE[:3]), kind="AIFF"))
    eventually(lambda: page.evaluate("tones") == 3)
    assert not page.evaluate("playing()")


def test_a_slow_file_shows_its_progress_and_can_be_stopped(start, visit, song, tmp_path):
    server = start()
    page = visit(server, script=SPY + "window.isStuck = true;")
    choose(page, song)
    shows(page, "#sending", "Sending 42% of song.wav")
    page.click("#stop")
    page.evaluate("window.isStuck = false")
    assert not page.text_content("#sending")
    with server.connect() as client:
        choose(page, save(tmp_path / "short.flac", plucked([67]), kind="FLAC"))
        began = receive(client, "reset")["time"]
        note = receive(client, "note")
    assert (note["pitch"], note["time"] - began) == (67, pytest.approx(LEAD_IN, abs=0.05))
    assert len(page.evaluate("parts")) == 4


def test_all_the_channels_of_sound_have_tidy_meters_and_can_be_mapped(start, visit, song, osc):
    server = start("--listen", "sound", "--send-signal", "sound_*")
    page = visit(server, "?sound=off", width=1000)
    page.set_input_files("#file", song)
    eventually(lambda: page.text_content("[title^=sound_flux] b")[0].isdigit())
    assert page.locator("#sound-signals i").count() == len(CHANNELS) + 5  # With the readouts.
    assert page.locator("#sound-signals .family").count() == 5
    spills = "(all) => all.filter((part) => part.scrollWidth > part.clientWidth).length"
    assert not page.locator("aside, .meter b, .family div span").evaluate_all(spills)

    page.click("#edit")
    page.wait_for_selector("#signal-list .row")
    assert set(page.locator("#signal-list .row span").all_text_contents()) > set(CHANNELS)
    page.locator("#signal-list").get_by_role("button", name="sound_mfcc_3", exact=True).click()
    page.locator("[name=osc]:visible").fill(str(osc.port))
    page.locator("[name=address]:visible").fill("/timbre")
    page.get_by_role("button", name="Send by OSC").click()
    assert osc.next("/timbre").params != osc.next("/timbre").params


def test_a_microphone_is_metered_and_is_not_played_back_unless_asked_for(jack, start, visit):
    server = start("--audio", "player")
    page, monitor = (visit(server, query, SPY) for query in ("?sound", "?sound&monitor"))
    shows(page, "#status", "Waiting for player")
    assert page.is_hidden("#level")
    with closing(JackPlayer(jack)) as player:
        shows(page, "#level", "Silent: check the cable")
        shows(page, "#status", "Listening to the sound input")
        for each in (page, monitor):
            each.click("h1")
            shows(each, "#sound", "Sound is on")
        player.play(plucked([72]))
        shows(page, "#odds", "C5")
        eventually(lambda: monitor.evaluate("tones"))
        assert page.evaluate("tones") == 0

        page.keyboard.press("a")  # Its own keys are in the same voice, and are heard.
        eventually(lambda: page.evaluate("tones") == 1)
    page.wait_for_selector("#level", state="hidden")
