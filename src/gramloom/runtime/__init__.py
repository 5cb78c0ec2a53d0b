"""What every learner needs to run: compilation, seeds, budgets, progress and threads."""
