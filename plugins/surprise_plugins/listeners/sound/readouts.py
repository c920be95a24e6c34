"""Heuristics for a show, as formulas that anyone can read and replace. Each runs from 0 to 1."""

from surprise_live.plugins import SignalSpec

_FORMULAS = {
    "sound_surprise": (
        "known(spread(_sound_peak, 1, 3.5, 6.5, 12, 25) * _sound_presence, 0)",
        "surprisal's fading peak, on the scale of real recordings: the `level` of sound",
    ),
    "sound_jolt": (
        "known(decayed_peak(_sound_shock * _sound_trust, 0.25), 0)",
        "surprisal far above its recent peaks; a jump to 0.5 or more is a flash",
    ),
    "sound_arousal": (
        "known((0.45 * _sound_force + 0.35 * scale(sound_event_density, 0.5, 6)"
        " + 0.2 * scale(decayed_mean(sound_sharpness, 1), 0.7, 1.8)) * _sound_presence, 0)",
        "loud, busy and bright",
    ),
    "sound_tension": (
        "known((0.3 * _sound_force + 0.2 * _sound_swell + 0.5 * _sound_strain)"
        " * _sound_presence, 0)",
        "loud, swelling, rough, far from the key and surprising",
    ),
    "sound_groove": (
        "known(_sound_drive * _sound_danceable * _sound_presence, 0)",
        "a clear pulse at a dancing tempo, with a bass and some strokes off the beat",
    ),
    "_sound_presence": (
        "scale(decayed_peak(sound_loudness, 0.5), 0.02, 0.05)",
        "0 in silence and in a quiet room",
    ),
    "_sound_trust": (
        "scale(sum(_sound_presence, 2), 258, 344)",
        "rises after 1.5 s of sound, so that a beginning does not flash",
    ),
    "_sound_peak": ("decayed_peak(sound_surprisal, 0.5)", "the last peak of surprisal, fading"),
    "_sound_shock": (
        "scale(sound_surprisal / (decayed_mean(_sound_peak, 4) + 1), 1.4, 2.4)",
        "surprisal against the size of its recent peaks",
    ),
    "_sound_volume": ("decayed_mean(sound_loudness, 0.5)", "loudness, smoothed"),
    "_sound_force": ("scale(_sound_volume, 0.04, 0.3)", "that volume, 0 to 1"),
    "_sound_swell": (
        "known(scale(_sound_volume / decayed_mean(sound_loudness, 4), 1, 1.4), 0)",
        "how far it is above that of the last seconds",
    ),
    "_sound_strain": (
        "0.5 * scale(decayed_mean(sound_roughness, 0.7), 0.02, 0.4) + 0.2 * sound_surprise"
        " + 0.3 * scale(decayed_mean(sound_tonal_stability, 0.7), 0.7, 0.1)",
        "roughness, distance from the key, and surprise",
    ),
    "_sound_drive": (
        "scale(sound_pulse_clarity, 0.1, 0.7) * scale(sound_beat_strength, 0.03, 0.12)"
        " * (0.4 + 0.4 * sound_bass_groove + 0.8 * sound_syncopation * (1 - sound_syncopation))",
        "a clear, strong pulse, raised by bass and by a middling syncopation",
    ),
    "_sound_danceable": (
        "scale(abs(decayed_mean(sound_tempo, 1) - 120), 90, 25)",
        "1 from 95 to 145 beats a minute",
    ),
}

READOUTS = {
    name: SignalSpec(about, clock="sound", derived=formula)
    for name, (formula, about) in _FORMULAS.items()
}
