"""Krumhansl and Kessler's ratings of how well each pitch class fits a key."""

import numpy as np
import pandas as pd

from benchmarks.paths import DATA

MODES = ("major", "minor")


def listeners_profiles() -> np.ndarray:
    """Shape (2, 12): major then minor, by semitones above the tonic."""
    ratings = pd.read_csv(DATA / "human" / "probe-tone" / "profiles.csv")
    by_mode = ratings.pivot(index="mode", columns="semitones_above_tonic", values="rating")
    return by_mode.loc[list(MODES)].to_numpy()


def key_profiles(profiles: np.ndarray) -> np.ndarray:
    """Shape (24, 12): those two profiles moved to every tonic, C major to B minor."""
    return np.array([np.roll(profile, tonic) for profile in profiles for tonic in range(12)])
