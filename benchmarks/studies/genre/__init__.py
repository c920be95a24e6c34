"""LSTM against Transformer, on classical and jazz piano. docs/studies/genre.md has the results."""
