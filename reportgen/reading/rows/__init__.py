"""Dividing, decoding and lining up the rows."""
