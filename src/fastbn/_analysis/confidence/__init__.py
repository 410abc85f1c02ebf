"""The probability of each edge."""
