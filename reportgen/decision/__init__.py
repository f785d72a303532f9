"""The gate, the caveats and the recommendation, as typed records. No sentence is made here."""
