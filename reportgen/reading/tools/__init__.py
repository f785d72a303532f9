"""Adapters for the layouts that particular tools write.

Each adapter returns the plain layout, or None for a table that it does not recognise.
"""
