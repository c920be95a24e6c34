"""ARTIST, and the live listener built on it. See docs/studies/familiarity.md."""
