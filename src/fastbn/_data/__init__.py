"""From a table as people bring it to a coded table, and back to a file."""
