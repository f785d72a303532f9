"""What column names, labels and written numbers mean, judged from their text alone."""
