"""What changed between two kept sets of predictions."""
