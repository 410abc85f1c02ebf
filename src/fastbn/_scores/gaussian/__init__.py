"""Family scores of continuous children, from means and covariances."""
