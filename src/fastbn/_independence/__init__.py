"""Tests of conditional independence, and the searches that are built on them."""
