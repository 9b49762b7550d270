"""Adding records to a model and erasing them, from its file alone."""
