"""Exact inference where the unknown numbers are linear and Gaussian, given the unknown states."""
