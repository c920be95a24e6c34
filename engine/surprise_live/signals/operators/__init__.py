"""The operators of temporal requests: what the past of one input comes to.

Each gets one sample at each tick of its clock. The newest is on trial until `keep`, because a
better note of the same chord may replace it, and the result must then be as if it had not come.
"""

from surprise_live.signals.operators.base import WINDOW_SAMPLES, Operator
from surprise_live.signals.operators.changes import (
    Acceleration,
    AccelerationDeviation,
    Curvature,
    MeanAcceleration,
    Peaks,
    RateDeviation,
)
from surprise_live.signals.operators.decays import AutoGain, DecayedMean, DecayedPeak
from surprise_live.signals.operators.ranks import (
    CrossingPeriod,
    Crossings,
    Entropy,
    Maximum,
    Median,
    Minimum,
    Range,
)
from surprise_live.signals.operators.sums import (
    Deviation,
    HannSum,
    Kurtosis,
    Latest,
    Mean,
    Periodicity,
    Rate,
    Skewness,
    Smoothness,
    Stability,
    Sum,
    Symmetry,
    Trend,
)

__all__ = ["OPERATORS", "WINDOW_SAMPLES", "Operator"]

# Each with its meaning, to be completed by the horizon and by what a tick is called.
OPERATORS: dict[str, tuple[type[Operator], str]] = {
    "decayed_mean": (DecayedMean, "The mean over {1}s, each one's weight halving every {0:g} s"),
    "decayed_peak": (DecayedPeak, "Jumps to a {1}'s value if that is higher; halves every {0:g} s"),
    "auto_gain": (AutoGain, "Slowly scales recent {1}s to a size of 1; half-life {0:g} s"),
    "latest": (Latest, "The last known value at a {1} of the last {0:g} s"),
    "mean": (Mean, "The mean over the {1}s of the last {0:g} s"),
    "sum": (Sum, "The sum over the {1}s of the last {0:g} s"),
    "hann_sum": (HannSum, "The sum over {1}s, each fading along a half Hann window of {0:g} s"),
    "deviation": (Deviation, "The standard deviation over the {1}s of the last {0:g} s"),
    "maximum": (Maximum, "The highest at any {1} of the last {0:g} s"),
    "minimum": (Minimum, "The lowest at any {1} of the last {0:g} s"),
    "range": (Range, "The highest less the lowest, over the {1}s of the last {0:g} s"),
    "trend": (Trend, "The slope, per second, of a line fitted to the {1}s of the last {0:g} s"),
    "rate": (Rate, "The change per second from the first to the last {1} of the last {0:g} s"),
    "periodicity": (Periodicity, "How exactly a pattern has repeated in the last {0:g} s, 0 to 1"),
    "median": (Median, "The median over the {1}s of the last {0:g} s"),
    "skewness": (Skewness, "The skewness of the {1}s of the last {0:g} s"),
    "kurtosis": (Kurtosis, "The excess kurtosis of the {1}s of the last {0:g} s"),
    "entropy": (Entropy, "Bits, of the {1}s of the last {0:g} s in 16 equal bins"),
    "stability": (Stability, "How little the {1}s of the last {0:g} s vary, 0 to 1"),
    "smoothness": (Smoothness, "How like the last each {1} of the last {0:g} s is, 0 to 1"),
    "symmetry": (Symmetry, "How like their reverse the {1}s of the last {0:g} s are"),
    "rate_deviation": (
        RateDeviation,
        "The deviation of the change per second at the {1}s of the last {0:g} s",
    ),
    "acceleration": (Acceleration, "The last known acceleration at a {1} of the last {0:g} s"),
    "mean_acceleration": (
        MeanAcceleration,
        "The mean acceleration at the {1}s of the last {0:g} s",
    ),
    "acceleration_deviation": (
        AccelerationDeviation,
        "The deviation of acceleration at the {1}s of the last {0:g} s",
    ),
    "curvature": (Curvature, "The mean size of acceleration at the {1}s of the last {0:g} s"),
    "peaks": (Peaks, "How many {1}s of the last {0:g} s fell from a peak"),
    "crossings": (Crossings, "How often the {1}s of the last {0:g} s crossed their mean"),
    "crossing_period": (
        CrossingPeriod,
        "Seconds for the {1}s of the last {0:g} s to cross their mean and back",
    ),
}
