"""Finding the tokens of short values, and what each may hold, by putting changed examples to the oracle."""
