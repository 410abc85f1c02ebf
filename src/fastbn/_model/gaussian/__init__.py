"""Inference and EM on networks that have continuous nodes."""
