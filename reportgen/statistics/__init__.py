"""Intervals and tests, from values and pulls alone. docs/methods.md gives the reasons for each method."""
