"""Reads prediction files and data frames into one aligned test set.

Start at read.py, which runs the stages in order. docs/inputs.md states the rules.
"""
