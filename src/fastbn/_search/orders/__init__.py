"""The anytime search over orders of the variables."""
