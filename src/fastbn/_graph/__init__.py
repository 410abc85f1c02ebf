"""DAGs, their equivalence classes and the constraints on them."""
