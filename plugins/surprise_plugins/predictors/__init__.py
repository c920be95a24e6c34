"""Predictors other than the bundled LSTM."""
