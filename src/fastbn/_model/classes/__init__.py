"""Networks whose one hidden root is a parent of every column, fitted from many starts at once."""
