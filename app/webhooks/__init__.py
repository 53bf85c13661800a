"""Telling other services of finished rounds and of predictions that cross a threshold."""
