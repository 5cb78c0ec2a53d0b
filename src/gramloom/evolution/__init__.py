"""Grammar-guided evolution."""
