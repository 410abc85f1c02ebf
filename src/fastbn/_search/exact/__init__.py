"""Proofs, from lists of scored parent sets."""
