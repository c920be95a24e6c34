"""An instrument that plays back. docs/duet.md describes it."""
