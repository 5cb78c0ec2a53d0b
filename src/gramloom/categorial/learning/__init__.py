"""Learning a lexicon from untagged sentences."""
