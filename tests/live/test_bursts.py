"""A chord's keys are all answered before anything else is woken."""

import pytest

from surprise_live.events import NoteOn
from surprise_live.live.hub import outlet
from surprise_live.live.session import Session
from surprise_live.live.settings import resolve
from surprise_live.messages import Key
from surprise_live.plugins import Output


class Keys(Output):
    def __init__(self, *, immediate):
        self.immediate, self.pitches = immediate, []

    def send(self, message):
        if isinstance(message, Key):
            self.pitches.append(message.pitch)


@pytest.fixture
def rig():
    session, quick, slow = Session(resolve({})), Keys(immediate=True), Keys(immediate=False)
    outlets = [outlet("output", output, session.report) for output in (quick, slow)]
    session.clock.start()
    session.switch(session.models, {}, outlets, [], [])
    session.drain()  # Its own thread would catch up by itself.
    yield session, quick, slow, outlets[1].close
    session.close()


@pytest.mark.parametrize("catches_up", [False, True])
def test_slow_outputs_hear_of_a_burst_when_it_is_over(rig, catches_up):
    session, quick, slow, finish = rig
    for pitch in (48, 55, 64):
        session.answer(NoteOn(session.now(), pitch, 80))
    assert quick.pitches == [48, 55, 64]
    assert session.settle() is None
    if catches_up:
        session.catch_up()
    finish()
    assert slow.pitches == [48, 55, 64] * catches_up


def test_a_flood_does_not_keep_them_waiting(rig):
    session, quick, slow, finish = rig
    for pitch in range(20, 120):
        session.answer(NoteOn(session.now(), pitch, 80))
    finish()
    assert slow.pitches == quick.pitches[:96]
