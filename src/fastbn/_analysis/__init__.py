"""The calls that learn many networks from one table."""
