"""Sources and formats, each opened as a table."""
