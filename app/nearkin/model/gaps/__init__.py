"""Making a model ready for gaps. It needs only NumPy, so that opening an old file can do it too."""
