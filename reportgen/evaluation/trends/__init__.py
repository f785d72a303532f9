"""The numbers of a trend: steps between versions, and periods of new cases against the earlier ones."""
