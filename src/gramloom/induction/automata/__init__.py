"""Finite automata, learned by merging and splitting states."""
