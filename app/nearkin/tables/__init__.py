"""Files and bytes to columns, and results back to CSV."""
