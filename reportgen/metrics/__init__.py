"""What each metric is, and how its value and its rows' influence values follow from NumPy arrays."""
