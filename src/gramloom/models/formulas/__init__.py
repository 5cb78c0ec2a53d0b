"""Symbolic regression and classification."""
