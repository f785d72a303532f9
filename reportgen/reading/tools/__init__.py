"""Layouts that are recognised whole. Each adapter gives the plain layout, or None for a table that is not its own."""
