"""The frozen result of a comparison, and its JSON."""
