"""Proof by search over subsets of the variables."""
