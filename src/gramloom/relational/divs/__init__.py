"""DiVS, the disjunctive version space: neighbours and their votes."""
