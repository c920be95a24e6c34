"""Fits the melody tracker, and measures it on pieces that it was never fitted on."""
