"""Dividing rows into runs and folds, and lining them up across files."""
