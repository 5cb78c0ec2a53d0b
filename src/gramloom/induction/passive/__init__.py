"""Learning real files with no oracle: a lexer, token trees, the rules of the language, and rules for samples."""
