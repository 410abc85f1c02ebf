"""From a column of cells to a variable."""
