"""Every sentence that analysis puts into a report."""
