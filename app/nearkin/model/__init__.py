"""From neighbours to answers: the vote, prediction sets, and the Model that joins them."""
