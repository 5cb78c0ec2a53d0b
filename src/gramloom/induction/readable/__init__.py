"""Rewriting a grammar for people, without changing its language."""
