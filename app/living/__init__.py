"""Changing a graph's nodes and edges, and scoring a text without storing it."""
