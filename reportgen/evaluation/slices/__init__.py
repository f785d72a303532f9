"""For whom a model does worse: gaps between the slices of a column, and the search for slices that fail."""
