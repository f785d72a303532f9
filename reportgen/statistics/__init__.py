"""Confidence intervals and significance tests, from each metric's value and its rows' influence values alone.

docs/methods.md gives the reasons for each method.
"""
