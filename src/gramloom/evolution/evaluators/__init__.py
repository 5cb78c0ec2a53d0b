"""What the engine asks of a fitness, and fitness from users' own code."""
