"""The study's kernels, which work on many count vectors at once."""
