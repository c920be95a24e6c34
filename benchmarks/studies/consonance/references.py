"""Published formulas, on partials at their exact frequencies."""

import numpy as np

from surprise_plugins.listeners.consonance.spectrum import beating, dissonance, frequency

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
    return np.minimum(amplitudes[low], amplitudes[high]) @ dissonance(hertz[low], hertz[high])


def hutchinson_knopoff(chord: Chord, count: int = 11) -> float:
    hertz, amplitudes = partials(chord, count)
    return amplitudes @ beating(hertz[:, None], hertz) @ amplitudes / 2 / (amplitudes @ amplitudes)
