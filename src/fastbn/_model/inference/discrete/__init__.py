"""Exact inference on tables alone, compiled."""
