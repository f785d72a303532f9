"""The sentences of a report, each made once from its facts."""
