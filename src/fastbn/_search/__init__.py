"""Searches for the best DAG. They see scores, never tables of data."""
