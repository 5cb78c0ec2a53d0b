"""Whatever joins two learners."""
