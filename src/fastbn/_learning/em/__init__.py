"""Learning from a table with unknown cells."""
