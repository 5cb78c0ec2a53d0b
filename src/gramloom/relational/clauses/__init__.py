"""Clauses: their coverage, the beam search for them, and their Prolog text."""
