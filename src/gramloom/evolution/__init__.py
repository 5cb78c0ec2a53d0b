"""The engine of grammar-guided genetic programming. It knows texts and their scores, and nothing of tables."""
