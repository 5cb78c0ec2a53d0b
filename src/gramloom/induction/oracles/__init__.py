"""Putting questions to a program that accepts or rejects any text."""
