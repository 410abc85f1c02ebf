"""Exact inference on discrete variables."""
