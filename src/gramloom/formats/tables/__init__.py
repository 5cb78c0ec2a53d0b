"""Tables: reading their cells, typing their columns, and writing them."""
