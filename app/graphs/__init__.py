"""Uploading, listing and deleting graphs."""
