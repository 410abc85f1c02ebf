"""One front door, `front.py` for a case and `rows.py` for a table, and the engines that it chooses among."""
