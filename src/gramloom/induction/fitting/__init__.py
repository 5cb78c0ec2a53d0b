"""Fitting the weights of a grammar to examples."""
