"""The Python interface: `running` makes a report, `report` is what it returns, and `saving` writes it."""
