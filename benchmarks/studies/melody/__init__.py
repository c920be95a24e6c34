"""Fits the melody tracker, and cross-validates it."""
