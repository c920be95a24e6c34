"""The spectral route of Musical Intelligence, against ratings. See docs/studies/consonance.md."""
