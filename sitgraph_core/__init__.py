"""Semi-supervised instruction tuning on text-attributed graphs (arXiv:2601.12807).

This file imports nothing, so that the API can read `config` and `errors` without loading torch.
"""
