"""Measurements beside their peers. The figures are in docs/benchmarks.md and docs/speed.md."""
