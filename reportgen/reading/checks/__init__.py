"""Checks that refuse misleading input in any layout: duplicates, stacked models, data leakage, miscoded labels."""
