"""Network files, one format a module."""
