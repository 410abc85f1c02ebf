"""The calls that go from a table to a result."""
