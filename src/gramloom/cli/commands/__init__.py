"""One module for each command. It defines a function, or a cyclopts `App` for a group, of its own name."""
