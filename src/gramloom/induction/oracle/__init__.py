"""Learning with a program that accepts or rejects any text."""
