"""File formats and in-memory data, each opened as a `Table`."""
