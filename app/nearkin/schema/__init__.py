"""What a value means: kinds of feature, missing values, and the checks on a record."""
