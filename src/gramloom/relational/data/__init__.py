"""Relational data: facts, the roles of their arguments, and each example as a graph."""
