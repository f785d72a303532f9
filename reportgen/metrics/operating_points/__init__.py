"""Metrics at an operating point: those whose key has a parameter. docs/methods.md gives the methods."""
