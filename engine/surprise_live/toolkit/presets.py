"""What a preset of `train` must do. `--help` imports this, so it loads neither torch nor numba."""

from surprise_live.training.preset import CountingPreset, NetworkPreset, Recipe

__all__ = ["CountingPreset", "NetworkPreset", "Recipe"]
