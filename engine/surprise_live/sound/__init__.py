"""From sound to events. Like scoring, it reads no clock, and block size never changes a value."""
