"""Family scores in which each family chooses its scale, its curves and its noise."""
