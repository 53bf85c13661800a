"""Measurements beside their peers. docs/benchmarks.md has the method and the figures."""
