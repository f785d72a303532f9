"""What each metric is, and how its value and pulls follow from NumPy arrays."""
