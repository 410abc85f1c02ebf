"""Lists of scored parent sets, which are all that a proof sees."""
