"""Each acoustic channel, on a sound whose answer is known, or against librosa."""

import librosa
import numpy as np
import pytest

from benchmarks.studies.consonance.references import hutchinson_knopoff, sethares
from surprise_live.events import SOUND_RATE
from surprise_live.plugins import HOP, SOUND_FRAME_RATE
from surprise_plugins.listeners.consonance import spectrum
from surprise_plugins.listeners.sound.listener import CHANNELS
from tests.listeners.sounds import frames_of, last, measure, noise, sine, strokes, times, tone, tune

approx = pytest.approx

MAJOR = [60, 62, 64, 65, 67, 69, 71, 72, 67, 64, 60]


@pytest.fixture(scope="module")
def music():
    sound = frames_of(tune(MAJOR[:4]) + strokes([0.3, 0.9], 1.6) + noise(1.6) / 100).ravel()
    return sound, measure(sound)


def family(values, name, count):
    return np.array([values[f"{name}_{index}"] for index in range(count)])


def test_there_are_97_besides_surprisal():
    assert len(CHANNELS.keys() - {"sound_surprisal"}) == 97


def test_those_that_librosa_has_agree_with_it(music):
    sound, ours = music
    padded = np.concatenate([np.zeros(2048 - HOP), sound])
    magnitude = np.abs(librosa.stft(padded, n_fft=2048, hop_length=HOP, center=False))
    mel = librosa.feature.melspectrogram(S=magnitude**2, sr=SOUND_RATE)
    mel = librosa.power_to_db(mel, top_db=None)
    feature = librosa.feature
    theirs = {
        "amplitude": feature.rms(y=padded, hop_length=HOP, center=False)[0],
        "centroid": feature.spectral_centroid(S=magnitude, sr=SOUND_RATE)[0],
        "flatness": feature.spectral_flatness(S=magnitude)[0],
        "onset_strength": librosa.onset.onset_strength(S=mel, center=False),
    }
    for name, values in theirs.items():
        assert ours[name][1:] == approx(values[1:], rel=1e-4), name
    assert family(ours, "mfcc", 13) == approx(feature.mfcc(S=mel, n_mfcc=13), abs=1e-3)
    contrast = feature.spectral_contrast(S=magnitude, sr=SOUND_RATE)
    assert family(ours, "contrast", 7) == approx(contrast, abs=1e-4)
    tonnetz = feature.tonnetz(chroma=family(ours, "chroma", 12))
    assert family(ours, "tonnetz", 6) == approx(tonnetz, abs=1e-6)


def test_no_channel_repeats_another():
    sound = tune([60 + 5 * step % 12 for step in range(12)]) + strokes([0.3, 0.9, 2.1, 3], 4.8)
    values = np.array([x for x in measure(sound).values() if x.std()])
    assert len(values) == len(CHANNELS)
    alike = np.argwhere(np.triu(np.abs(np.corrcoef(values)), 1) > 0.995)
    assert not np.array(list(CHANNELS))[alike].tolist()


@pytest.mark.parametrize("sound", [np.zeros(30_000), np.r_[tone(60), np.zeros(30_000)]])
def test_digital_silence_gives_finite_values(sound):
    values = measure(sound)
    assert np.isfinite(list(values.values())).all()
    for name in ("amplitude", "loudness", "roughness", "pleasantness", "chroma_0", "tempo"):
        assert values[name][-1] == 0


@pytest.mark.parametrize(
    "sound",
    [noise(), np.ones(9000), np.sign(sine(50)), 1e-30 * noise(), 1e6 * noise(), np.eye(1, 9000)[0]],
    ids=["noise", "direct current", "square", "faint", "vast", "click"],
)
def test_odd_sounds_give_finite_values_and_shares_stay_within_0_and_1(sound):
    for name, values in measure(sound).items():
        assert np.isfinite(values).all(), name
        spec = CHANNELS[f"sound_{name}"]
        is_open = name.startswith(("amplitude", "loudness", "modulation", "fluctuation"))
        if spec.high == 1 and not is_open:
            assert spec.low - 1e-9 <= values.min() <= values.max() <= 1 + 1e-9, name


def test_a_swell_has_its_velocity_and_acceleration():
    hertz = 8 * SOUND_FRAME_RATE  # Whole cycles in each frame, so there is no ripple.
    values = measure(sine(hertz, 1, np.sqrt(2)) * times(1) ** 2 / 2)
    assert values["amplitude_velocity"][-1] == approx(0.97, abs=0.01)
    assert values["amplitude_acceleration"][-1] == approx(1, abs=0.01)


def test_loudness_doubles_with_13_db_and_grows_with_bandwidth():
    assert last(noise() * 10 ** (13.09 / 20), "loudness") == approx(
        2 * last(noise(), "loudness"), rel=1e-3
    )
    assert last(noise(), "loudness") > 3 * last(sine(1000, amplitude=0.1414), "loudness")


@pytest.mark.parametrize(("hertz", "weight"), [(100, -19.1), (1000, 0), (10_000, -2.5)])
def test_a_weighting_follows_the_standard(hertz, weight):
    assert last(sine(hertz, amplitude=1), "a_weighted_level") == approx(weight - 3.01, abs=0.3)


def test_two_sines_share_the_power_as_their_amplitudes_say():
    hertz = SOUND_RATE / 2048
    values = measure(sine(14 * hertz, amplitude=0.3) + sine(140 * hertz, amplitude=0.1))
    assert (values["warmth"][-1], values["clarity"][-1]) == approx((0.9, 0.1), abs=1e-3)
    for name in ("alpha_ratio", "hammarberg_index"):
        assert values[name][-1] == approx(10 * np.log10(9), abs=0.01)
    shares = np.outer([0.9, 0.1], [1 / 6, 2 / 3, 1 / 6]).ravel()  # A Hann window's three bins.
    assert values["concentration"][-1] == approx(shares @ shares, abs=1e-4)
    assert values["entropy"][-1] == approx(-shares @ np.log2(shares) / np.log2(1025), abs=1e-4)


def test_a_click_has_a_flat_spectrum_and_an_echo_combs_it():
    click, echoed = np.zeros((2, 8 * HOP))
    click[1024] = echoed[1024] = echoed[1024 + 128] = 1
    values = measure(click)
    assert [values[name][-1] for name in ("flatness", "entropy", "low_slope")] == approx([1, 1, 0])
    assert values["smoothness"][-1] > 0.95 > 0.6 > last(echoed, "smoothness")
    assert last(echoed, "spectral_autocorrelation") == approx(1 - 16 / 256, abs=0.01)
    assert last(noise(), "spectral_autocorrelation") < 0.3


def test_the_low_slope_is_in_decibels_per_kilohertz():
    hertz = np.fft.rfftfreq(2048, 1 / SOUND_RATE)
    click = np.fft.fftshift(np.fft.irfft(10 ** (-30 * hertz / 1000 / 20)))
    assert last(click, "low_slope") == approx(-30, abs=1)


def test_a_narrow_sound_at_1_khz_is_one_acum():
    assert last(sine(1000), "sharpness") == approx(1, abs=0.1)
    assert last(sine(8500), "sharpness") > 5


def test_flux_is_0_for_a_steady_sound_and_peaks_at_a_change():
    flux = measure(np.r_[sine(440), sine(3000)], "flux")["flux"]
    assert flux[20:80].max() < 0.001
    assert flux[20:].argmax() + 20 in range(88, 93)
    assert flux[20:].max() > 0.2


@pytest.mark.parametrize("pitch", [36, 45, 60, 69.3, 83, 96])
def test_a_tone_has_its_pitch_and_its_chroma(pitch):
    values = measure(tone(pitch, harmonics=range(1, 4)))
    assert values["pitch_height"][-1] == approx(pitch, abs=0.05)
    assert family(values, "chroma", 12)[:, -1].argmax() == round(pitch) % 12


def test_a_missing_fundamental_is_heard():
    assert last(tone(48, harmonics=range(2, 7)), "pitch_height") == approx(48, abs=0.05)


def test_a_harmonic_tone_has_its_known_shares():
    values = {name: x[-1] for name, x in measure(tone(57)).items()}
    a = np.r_[1 / np.arange(1, 7), 0, 0]
    known = {
        "tristimulus_1": 1 / a.sum(),
        "tristimulus_2": a[1:4].sum() / a.sum(),
        "tristimulus_3": a[4:].sum() / a.sum(),
        "pitch_salience": a @ 0.84 ** np.arange(8) / a.sum(),
        "harmonic_deviation": np.abs(np.diff(a, 2)).sum() / 3 / a.sum(),
        "harmonicity": 1,
        "inharmonicity": 0,
        "tonalness": 1,
    }
    assert {name: values[name] for name in known} == approx(known, abs=0.015)
    assert last(noise(), "tonalness") < 0.02


def test_a_stray_partial_is_inharmonic():
    values = measure(tone(57) + sine(220 * 2.41, amplitude=0.04))
    stray = 0.16 / (0.16 + (1 / np.arange(1, 7) ** 2).sum())
    assert values["harmonicity"][-1] == approx(1 - stray, abs=0.01)
    assert values["inharmonicity"][-1] == approx(2 * 0.41 * stray, abs=0.01)


def test_a_stiff_string_gives_its_stiffness():
    string = sum(sine(220 * n * np.sqrt(1 + 4e-4 * n**2), amplitude=0.1 / n) for n in range(1, 9))
    assert last(string, "inharmonicity_index") == approx(4e-4, rel=0.05)


@pytest.mark.parametrize("chord", [(72, 73), (66, 72), (60, 62), (60, 63, 66)])
def test_pairs_of_partials_sum_as_at_their_exact_frequencies(chord):
    values = {name: x[40:].mean() for name, x in measure(tone(*chord, seconds=1)).items()}
    assert values["roughness"] == approx(hutchinson_knopoff(chord, 6), abs=0.02)
    summed = len(chord) * (1 / np.arange(1, 7)).sum()
    assert values["dissonance"] == approx(sethares(chord) / summed, abs=0.025)
    fusion = spectrum.measure(np.bincount(chord, minlength=128).astype(float))[1]
    assert values["fusion"] == approx(fusion, abs=0.04)
    assert values["pleasantness"] == approx(
        0.6 * (1 - values["roughness"]) + 0.4 * values["fusion"]
    )


def pure(*pitches, seconds=0.5):
    return tone(*pitches, seconds=seconds, harmonics=[1])


def test_pitch_class_entropy_counts_the_classes():
    assert last(pure(60, 72), "pitch_class_entropy") == approx(0)
    assert last(pure(60, 64, 67), "pitch_class_entropy") == approx(np.log(3) / np.log(12), abs=0.01)


def test_a_scale_sets_a_key_in_which_a_foreign_note_stands_out():
    at_home, abroad = (measure(np.r_[tune(MAJOR), pure(pitch, seconds=0.2)]) for pitch in (72, 73))
    assert at_home["key_clarity"][-1] > 0.9
    assert at_home["diatonicity"][-1] > 0.9
    profile = np.array([6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88])
    for values, pitch_class in ((at_home, 0), (abroad, 1)):
        fit = np.corrcoef(profile, np.eye(12)[pitch_class])[0, 1]
        assert values["tonal_stability"][-1] == approx(fit, abs=0.01)
    assert abroad["syntactic_irregularity"][-1] > 2 + at_home["syntactic_irregularity"][-1]
    cluster = measure(pure(*range(72, 84)))
    assert cluster["diatonicity"][-1] < 0.1
    assert cluster["syntactic_irregularity"][-1] < 0.05


@pytest.mark.parametrize(("step", "semitones", "distance"), [(1, 1, 2.55), (7, 5, 1.75)])
def test_a_step_moves_the_harmony_by_its_size(step, semitones, distance):
    fade = np.sin(np.pi / 2 * np.minimum(50 * (1 - abs(1 - times(2))), 1)) ** 2
    first, second = (fade * pure(pitch, seconds=2) for pitch in (72, 72 + step))
    values = measure(np.r_[first, np.zeros(9000), second])
    for name, whole in (("voice_leading_distance", semitones), ("harmonic_change", distance)):
        # When the window is full of the new note, the recent chroma has gone 40% of the way.
        assert values[name][-345 + 33] == approx(0.6 * whole, rel=0.15)
        assert values[name][-1] < 0.02 * whole


@pytest.mark.parametrize("tempo", [60, 90, 120, 137, 160])
def test_a_metronome_has_its_tempo(tempo):
    names = "tempo", "pulse_clarity", "tempo_stability", "isochrony", "regularity", "beat_strength"
    sound = strokes(np.arange(0.1, 12, 60 / tempo), 12)
    values = {n: x[-1] for n, x in measure(sound, *names, "event_density", "syncopation").items()}
    assert values["tempo"] == approx(tempo, rel=0.01)
    assert values["event_density"] == approx(tempo / 60, abs=0.25)
    assert min(values[name] for name in names[1:]) > 0.8
    assert values["syncopation"] == 0


@pytest.mark.parametrize("sound", [noise(6), tone(60, 64, 67, seconds=6)], ids=["noise", "chord"])
def test_a_steady_sound_has_no_pulse(sound):
    values = measure(sound, "tempo", "event_density", "pulse_clarity")
    assert [x[-1] for x in values.values()] == [0, 0, 0]


def test_uneven_strokes_have_their_known_evenness():
    beats = np.arange(0.1, 8.1, 0.5)
    swung = measure(strokes(np.sort([*beats, *beats + 1 / 3]), 8.05, [1, 0.5]))
    assert swung["tempo"][-1] == approx(120, rel=0.01)
    assert (swung["isochrony"][-1], swung["regularity"][-1]) == approx((2 / 3, 2 / 3), abs=0.03)
    assert 0.3 < swung["syncopation"][-1] < 0.5


def test_a_subdivided_beat_is_more_metrical_and_a_bass_drum_grooves():
    beats, halves = np.arange(0.1, 9, 0.5), np.arange(0.1, 9, 0.25)
    assert last(strokes(beats, 9), "metricality") == approx(0.45, abs=0.07)
    assert last(strokes(halves, 9, [1, 0.5]), "metricality") > 0.8
    assert last(strokes(beats, 9, body=sine(70, 0.15)), "bass_groove") > 0.8
    assert last(strokes(beats, 9, body=sine(5000, 0.15) * times(0.15) * 50), "bass_groove") < 0.4


def swinging(rate, carrier=1000, depth=0.3):
    """Its loudness swings by `depth`."""
    return sine(carrier, 8) * (1 + depth * np.sin(2 * np.pi * rate * times(8))) ** (1 / 0.46)


@pytest.mark.parametrize("rate", [0.5, 1, 2, 4, 8, 16])
def test_a_tremolo_shows_at_its_rate_and_depth(rate):
    own = f"modulation_{rate}".replace(".", "_")
    names = own, "modulation_centroid", "modulation_bandwidth", "fluctuation_strength"
    depth, centroid, bandwidth, fluctuation = (
        x[-345:].mean() for x in measure(swinging(rate, 1500), *names).values()
    )
    assert depth == approx(0.3, rel=0.1 if rate < 16 else 0.3)  # The window smooths the fastest.
    assert centroid == approx(rate, rel=0.15)
    assert bandwidth < 0.7
    assert fluctuation == approx(0.3 * 2 / (rate / 4 + 4 / rate), rel=0.3)


def test_two_tones_that_take_turns_fluctuate_at_a_steady_loudness():
    values = measure(swinging(4, 1500) + swinging(-4, 5800), "modulation_4", "fluctuation_strength")
    assert values["modulation_4"][-1] < 0.06 < 0.25 < values["fluctuation_strength"][-1]
