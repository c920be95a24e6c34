"""A small causal Transformer between the same features and memory as the bundled LSTM."""

from surprise_plugins.predictors.transformer.predictor import Transformer

__all__ = ["Transformer"]
