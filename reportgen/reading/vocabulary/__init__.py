"""What names, labels and numbers mean, as text."""
