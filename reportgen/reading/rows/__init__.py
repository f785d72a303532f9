"""Divides rows into training runs and folds, joins them across files, and assembles the samples to evaluate."""
