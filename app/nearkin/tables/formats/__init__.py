"""Bytes to rows of cells, with one module for each file format."""
