"""What a user can ask of a network, from names and labels to the answers."""
