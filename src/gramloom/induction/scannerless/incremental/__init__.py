"""Incremental learning by membership queries: add a sentence, then generalise its rule as far as is allowed."""
