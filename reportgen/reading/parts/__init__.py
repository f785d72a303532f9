"""Decodes each file's columns into parts, which hold label codes and scores, and infers the classification task."""
