"""Published formulas, on partials at their exact frequencies."""

import numpy as np

from surprise_plugins.listeners.consonance.spectrum import beating, frequency

Chord = tuple[int, ...]


def partials(chord: Chord, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies and amplitudes of `count` harmonics a note, at 1/n. Those that meet are one."""
    harmonics = np.arange(1, count + 1)
    hertz = np.outer(frequency(np.array(chord, float)), harmonics).ravel()
    distinct, places = np.unique(hertz.round(6), return_inverse=True)
    return distinct, np.sqrt(np.bincount(places, np.tile(1 / harmonics**2, len(chord))))


def sethares(chord: Chord) -> float:
    """Sethares's dissonance of six partials: each pair's curve, times its weaker amplitude."""
    hertz, amplitudes = partials(chord, 6)
    low, high = np.triu_indices(len(hertz), 1)
    apart = (hertz[high] - hertz[low]) * 0.24 / (0.0207 * hertz[low] + 18.96)
    curve = 5 * (np.exp(-3.51 * apart) - np.exp(-5.75 * apart))
    return np.minimum(amplitudes[low], amplitudes[high]) @ curve


def hutchinson_knopoff(chord: Chord, count: int = 11) -> float:
    hertz, amplitudes = partials(chord, count)
    return amplitudes @ beating(hertz[:, None], hertz) @ amplitudes / 2 / (amplitudes @ amplitudes)
