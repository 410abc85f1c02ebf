"""Scores side by side, by cross-validation."""
