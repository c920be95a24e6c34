"""Generators: notes from a forked predictor."""
