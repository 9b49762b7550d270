"""What a table's columns are: their kinds, and their roles in training."""
