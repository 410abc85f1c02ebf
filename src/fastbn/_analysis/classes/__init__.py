"""Classes of rows."""
