"""Proof by branch and cut."""
