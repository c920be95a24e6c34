"""Signals: channels, temporal requests on them, and the formulas that combine those."""
