"""Files and request bodies to columns of numbers, and results back to CSV."""
