"""The lexical level: from characters to tokens, and from a grammar of tokens back to characters."""
