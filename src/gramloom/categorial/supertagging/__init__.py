"""Supertagging: the likely categories of words, from their spelling and context."""
