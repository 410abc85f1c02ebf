"""Networks with lags: the same transition at every step."""
