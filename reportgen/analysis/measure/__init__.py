"""Figures from rows. Nothing here judges them or puts them into words."""
