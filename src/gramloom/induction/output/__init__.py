"""From a hypothesis to a grammar that people can read."""
