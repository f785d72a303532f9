"""The immutable records of a report, suite or trend, and how they are saved as JSON and validated."""
