"""The model that hears every key: its features, its memory of the piece, and its player."""
