"""Testing a program with a grammar: mutating inputs, reducing them, and measuring which rules they use."""
