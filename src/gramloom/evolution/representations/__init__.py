"""How each method stores, maps and varies a program."""
