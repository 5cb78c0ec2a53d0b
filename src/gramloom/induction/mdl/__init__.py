"""The search for the shortest description of strings of terminals. `procedure.search` is the way in."""
