"""Rows of cells to a table: its header, its rows, and how it writes numbers."""
