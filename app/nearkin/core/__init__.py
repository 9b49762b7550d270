"""Arrays in, arrays out: check, encode, search, vote. No files and no HTTP."""
