"""Fits and measures the `style` listener. docs/style.md has the results."""
