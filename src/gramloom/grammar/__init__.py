"""The immutable grammar model, its analysis and its trees."""
