"""Removing data so that no trace of it is left."""
