"""Files and request bodies to records, and answers back to CSV."""
