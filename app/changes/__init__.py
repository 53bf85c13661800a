"""The audit log: who changed what, and when. `audits/` is about a model's error rates."""
