"""Measuring a model from a random sample. NumPy only, so that the API can use it."""
