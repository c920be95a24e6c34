"""Scoring files, through the same Ensemble as a show."""
