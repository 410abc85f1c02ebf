"""Family scores from counts of a table's rows."""
