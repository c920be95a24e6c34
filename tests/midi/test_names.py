import pytest

from surprise_live.midi.names import Port, choose, identify, is_instrument

LOOPS = ["loopMIDI Port", "loopMIDI Port 2", "loopMIDI Port 21"]
TWINS = ["Nord:Nord MIDI 1 20:0", "Nord:Nord MIDI 1 24:0"]


@pytest.mark.parametrize(
    ("wanted", "present", "chosen"),
    [
        ("loopmidi", LOOPS, LOOPS),
        ("loopMIDI Port", LOOPS, LOOPS[:1]),
        ("Port 2", LOOPS, LOOPS[1:2]),
        ("loopMIDI Port 2", LOOPS[::2], []),
        ("nord", TWINS, TWINS),
        (TWINS[1], TWINS, TWINS[1:]),
        ("Nord:Nord MIDI 1 28:0", TWINS[:1], TWINS[:1]),
        ("R\u00c9SEAU", ["Re\u0301seau Session 1"], ["Re\u0301seau Session 1"]),
        ("keys (2)", ["Keys (2)", "Keys 2"], ["Keys (2)"]),
    ],
)
def test_a_name_chooses_the_ports_that_a_player_means(wanted, present, chosen):
    assert [port.name for port in choose(wanted, identify(present))] == chosen


def test_windows_list_index_is_no_part_of_a_name():
    listed = ["Keystation 88 0", " 1", "loopMIDI Port 2", "loopMIDI Port 2 3"]
    names = ["Keystation 88", "unnamed port", "loopMIDI Port", "loopMIDI Port 2"]
    assert identify(listed, indexed=True) == [Port(name) for name in names]


def test_our_own_ports_and_alsas_loopback_are_no_instruments():
    names = ["Midi Through:Port-0 14:0", "surprise-live-02:out", "surprise-live duet", "Piano"]
    assert [port.name for port in identify(names) if is_instrument(port)] == ["Piano"]
