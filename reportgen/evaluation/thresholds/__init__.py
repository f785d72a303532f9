"""Cut-offs that are set before the analysis, and what the report says of them."""
