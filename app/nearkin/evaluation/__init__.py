"""Scores of predictions against the truth, for training, `nearkin evaluate` and /metrics."""
