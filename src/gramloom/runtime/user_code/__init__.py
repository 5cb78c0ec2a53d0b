"""Runs users' functions and commands: oracles, fitness functions and test targets. Start at `workers`."""
