"""Categories, combinatory rules, semantics and lexicons."""
