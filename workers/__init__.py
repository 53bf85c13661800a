"""Claim a job, load a snapshot, call the core, publish."""
