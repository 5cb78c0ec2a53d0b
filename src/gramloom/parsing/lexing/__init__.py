"""From text to tokens and back, for grammars that have a lexer."""
