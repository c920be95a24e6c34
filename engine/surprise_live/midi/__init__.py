"""MIDI bytes from ports and files, turned into events."""
