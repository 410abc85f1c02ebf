"""The page that explores a network: one HTML file, with its own inference."""
