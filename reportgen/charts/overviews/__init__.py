"""The charts of suites and trends."""
