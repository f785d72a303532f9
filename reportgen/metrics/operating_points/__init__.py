"""Metrics at an operating point: those whose key has a parameter. docs/operating-points.md gives the methods."""
