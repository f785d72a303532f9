"""The checks on rows, structure and fit, which hold whatever the layout."""
