"""The ready-made signals, as a pianist would try them."""

import pytest

from surprise_live.analysis.hearing import Hearing
from surprise_live.ensemble import Ensemble
from surprise_live.events import NoteOff, NoteOn
from surprise_live.live.settings import resolve
from surprise_live.messages import Chord, Key, Note
from surprise_live.scoring import Scoring
from surprise_live.scoring.models import melody_model
from surprise_live.signals.bank import SignalBank
from tests.signals.playing import bank_of, chord, follow, note, wander
from tests.support import analyze, line, read_log, run, write_midi

FLASH = 0.5
CHORD_SIGNALS = ("chord_level", "chord_uncertainty", "chord_jolt")

# In G major, up to the dominant seventh before the last chord.
HYMN = [
    (43, 59, 62, 67), (48, 60, 64, 67), (43, 59, 62, 71), (50, 57, 66, 69),
    (52, 59, 64, 67), (48, 57, 64, 69), (50, 57, 62, 66), (43, 59, 62, 67),
    (48, 60, 64, 72), (50, 59, 67, 71), (50, 60, 66, 69),
]  # fmt: skip
TONIC = (43, 59, 62, 67)
TUNE = [67, 69, 71, 67, 71, 72, 74, 74, 72, 71, 69, 69, 71, 69, 67, 67] * 2


def hymn(last):
    chords = enumerate([*HYMN, last])
    return [(key, 0.75 * beat, 0.75 * beat + 0.7) for beat, keys in chords for key in keys]


def over_a_bass(tune, early=0.0):
    melody = [(pitch, 1 + beat / 2, 1.45 + beat / 2) for beat, pitch in enumerate(tune)]
    bass = [(50 if beat % 2 else 43, on, off) for beat, (_, on, off) in enumerate(melody)]
    return melody + [(pitch, on - early, off - early) for pitch, on, off in bass]


def readings(notes, **options):
    """The signals at each note, key and chord, with its time."""
    settings = resolve(options)
    events = [NoteOn(on, pitch, 80) for pitch, on, _ in notes]
    events += [NoteOff(off, pitch) for pitch, _, off in notes]
    bank, found = SignalBank(settings), []
    hearing = Hearing(Ensemble(settings[Scoring], melody_model("lstm")))
    for message in hearing.messages(sorted(events, key=lambda event: event.time)):
        bank.hear(message)
        if isinstance(message, Note | Key | Chord):
            time = message.complete if isinstance(message, Chord) else message.time
            found.append((time, bank.read(time)))
    return found


def peaks(notes, start=0.0, end=1e9, **options):
    chosen = [values for time, values in readings(notes, **options) if start <= time < end]
    return {name: max(values[name] for values in chosen) for name in chosen[0]}


def ending_on(last):
    return peaks(hymn(last), start=0.75 * len(HYMN))


@pytest.mark.parametrize("foreign", [(39, 58, 63, 67), (44, 60, 63, 67), (44, 56, 61, 67)])
def test_a_foreign_chord_under_the_expected_top_note_flashes_as_a_chord(foreign):
    plain, strange = ending_on(TONIC), ending_on(foreign)
    assert strange["chord_jolt"] >= FLASH > max(plain["chord_jolt"], strange["jolt"])
    for name in ("level", "tension", "envelope", "chord_level"):
        assert strange[name] > plain[name] + 0.25, name


@pytest.mark.parametrize("voicing", [(55, 71, 74, 79), (31, 43, 50, 55, 59, 62, 67, 71, 74, 79)])
def test_the_expected_chord_is_no_surprise_an_octave_up_or_with_ten_fingers(voicing):
    values = ending_on(voicing)
    assert max(values["jolt"], values["chord_jolt"]) < 0.1
    _, once_all_are_down = readings(hymn(voicing))[-1]
    assert once_all_are_down["level"] < 0.2


@pytest.mark.parametrize("early", [0, 0.02, 0.04, 0.25])
def test_an_ordinary_left_hand_does_not_flash_however_it_is_timed(early):
    values = peaks(over_a_bass(TUNE, early))
    assert max(values["jolt"], values["chord_jolt"]) < FLASH


def test_a_left_hand_that_enters_early_after_a_single_line_does_not_flash():
    melody = [(pitch, beat / 2, beat / 2 + 0.4) for beat, pitch in enumerate(TUNE[:15])]
    values = peaks([*melody, (43, 6.975, 7.4)], start=6.9)
    assert max(values["jolt"], values["chord_jolt"]) < FLASH
    assert values["level"] < 0.75


def test_over_a_bass_a_wrong_note_flashes_and_an_octave_leap_does_not():
    def at_the_change(pitch):
        return peaks(over_a_bass([*TUNE[:25], pitch, *TUNE[26:]]), start=13.5, end=13.9)

    wrong, leap = at_the_change(TUNE[25] - 1), at_the_change(TUNE[25] + 12)
    assert wrong["jolt"] >= FLASH > 0.1 > leap["jolt"]
    assert wrong["level"] > 0.8 > 0.5 > leap["level"]


def test_a_wrong_note_in_the_left_hand_flashes_as_a_chord():
    notes = [(pitch + (on == 13.25), on, off) for pitch, on, off in over_a_bass(TUNE, 0.25)]
    values = peaks(notes, start=13.25, end=13.45)
    assert min(values["chord_jolt"], values["level"]) >= FLASH > values["jolt"]


def test_a_single_line_follows_the_melody_model_alone():
    tune = line([*TUNE, 70, 67])
    with_harmony = [values for _, values in readings(tune)]
    assert all(values in with_harmony for _, values in readings(tune, harmony="off"))
    assert not any(values[name] for values in with_harmony for name in CHORD_SIGNALS)
    assert max(values["jolt"] for values in with_harmony) >= FLASH


def test_without_a_harmony_model_two_hands_still_move_the_melodys_signals():
    values = peaks(over_a_bass([*TUNE, 70]), harmony="off")
    assert min(values["jolt"], values["level"]) >= FLASH
    assert not any(values[name] for name in CHORD_SIGNALS)


def test_every_signal_comes_to_rest_after_a_foreign_chord():
    bank = bank_of()
    for beat in range(8):
        keys = [Key(beat, pitch, 80, surprisal=9.0) for pitch in TONIC]
        follow(bank, [note(beat, beat), *keys, chord(beat, list(TONIC), rarity=20.0)])
    assert bank.read(7.05)["chord_jolt"] == 1
    assert not any(bank.read(11).values())


def level_after(count, bits, **options):
    bank = SignalBank(resolve(options))
    for position in range(count):
        bank.hear(note(position, position / 4, surprisal=bits))
    return bank.read(count / 4)["level"]


@pytest.mark.parametrize("bits", [1.2, 7.0])
def test_scales_adapt_slowly_unless_they_are_fixed(bits):
    fixed, soon, later = (
        level_after(8, bits, fixed_scales=True),
        *map(level_after, (8, 400), [bits] * 2),
    )
    assert level_after(400, bits, fixed_scales=True) == fixed
    assert abs(soon - 0.5) > abs(later - 0.5) < abs(fixed - 0.5) - 0.04


def test_a_two_handed_show_its_replay_and_analyze_agree_exactly(tmp_path):
    melody = wander(2, 40)
    song = write_midi(tmp_path / "song.mid", melody + [(43, on, off) for _, on, off in melody[::2]])
    log, take, quietly = tmp_path / "log", tmp_path / "take", ("--port", 0, "--quiet")
    assert (
        run("play", song, "--speed", 20, "--jsonl", log, "--record", take, *quietly).returncode == 0
    )
    live = [(message["time"], message["values"]) for message in read_log(log, "signals")]
    (show := tmp_path / "show.toml").write_text('[signal._step]\nformula = "1"')
    for source in (song, take):
        rows = analyze(source, "--config", show)
        assert any(row["signals"]["chord_level"] for row in rows)
        assert all((row["time"], row["signals"]) in live for row in rows)
