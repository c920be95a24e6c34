"""Each of these turns something outside into events."""
