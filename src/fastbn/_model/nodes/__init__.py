"""The kinds of node. Each is a `Conditional`, and `kinds.py` lists them."""
