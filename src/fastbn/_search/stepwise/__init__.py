"""The order search for sources in which very many parent sets beat their subsets."""
