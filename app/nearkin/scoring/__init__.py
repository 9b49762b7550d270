"""Running a trained model over a file."""
