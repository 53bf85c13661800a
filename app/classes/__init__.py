"""Changing a question's classes."""
