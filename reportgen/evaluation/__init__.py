"""The numbers of a comparison: models, slices, thresholds, suites and trends. Nothing here judges or words them."""
