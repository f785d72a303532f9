"""Decision thresholds (cut-offs): setting them before the analysis, and the operating points that a report shows."""
