"""Deciding, at key-down, which notes are the melody."""
