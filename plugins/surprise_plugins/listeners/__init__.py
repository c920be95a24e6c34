"""Listeners: playing in, named signals out."""
