"""Finding a lexer: comments, strings, names, numbers, operators, keywords and layout."""
