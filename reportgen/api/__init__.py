"""The Python interface: `running` makes a report, `report` is what it returns, and `saving` writes it.

`comparison`, `suite` and `trend` each put one document together: measure, decide, word, and build the record.
"""
