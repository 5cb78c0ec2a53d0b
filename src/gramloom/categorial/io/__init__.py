"""Lexicon files, tagged and plain corpora, and conversion to a context-free grammar."""
