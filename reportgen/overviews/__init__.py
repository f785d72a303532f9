"""Saved reports put together: a suite of test sets, or a trend over time."""
