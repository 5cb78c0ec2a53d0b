"""Models of a table: formulas and neural networks that are evolved to predict one column from the others."""
