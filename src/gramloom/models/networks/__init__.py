"""Neuroevolution: networks whose structure is evolved and whose weights are trained."""
