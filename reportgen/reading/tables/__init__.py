"""A table of named columns, and its values as NumPy arrays."""
