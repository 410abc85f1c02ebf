"""Inference by sampling, which serves every kind of node."""
