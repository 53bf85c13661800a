"""Rounds of self-training."""
