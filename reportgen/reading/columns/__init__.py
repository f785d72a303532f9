"""Infers each column's role (actual labels, predictions, scores, id), and loads the columns that have one."""
