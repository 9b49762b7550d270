"""k-nearest-neighbour prediction, with the records behind every answer."""
