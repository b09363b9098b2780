"""Inference from a fitted model: estimates, tests, intervals and predictions."""
