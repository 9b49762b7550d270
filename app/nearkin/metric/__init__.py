"""Applying the distance: from records to points that the search can measure."""
