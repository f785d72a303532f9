"""The Python API, which the command line calls too.

`entry_points` makes a report, `report` is what it returns, and `saving` writes it. `comparison`, `suite` and `trend`
each put one kind of document together: evaluate, decide, word, and build the record.
"""
