"""Score definitions, family scores and pruned parent sets."""
