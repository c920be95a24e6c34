"""Lissenko's SurpriseLSTM."""

from surprise_plugins.predictors.thesis.predictor import Thesis

__all__ = ["Thesis"]
