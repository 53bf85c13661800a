"""An honest error rate: the audit sample, what it measures, and thresholds."""
