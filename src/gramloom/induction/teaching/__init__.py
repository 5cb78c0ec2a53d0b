"""Growing a grammar by asking: each example is shrunk to one novelty, which is generalised while a teacher agrees."""
