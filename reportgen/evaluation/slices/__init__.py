"""Subgroup analysis: results by slice, disparities between a column's slices, and the search for slices that fail."""
