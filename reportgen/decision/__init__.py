"""The gate, the caveats and the advice, as typed facts. No sentence is made here."""
