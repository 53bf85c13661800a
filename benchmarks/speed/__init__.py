"""The speed targets, each beside its peer. `python -m benchmarks.speed` rewrites their table."""
