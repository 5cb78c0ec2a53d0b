"""Taking long sentences apart: their nesting, and their reduction to short ones."""
