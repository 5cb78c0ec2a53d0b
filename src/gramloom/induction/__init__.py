"""Learning context-free grammars from examples."""
