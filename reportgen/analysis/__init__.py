"""From a test set to results: measure, decide, then put it into words."""
