"""A compiler and a stack machine for programs that are Python expressions."""
