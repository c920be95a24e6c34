"""Trains the note finder on synthetic sound, and measures it on real recordings."""
