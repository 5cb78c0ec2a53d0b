"""STILL: DiVS on structures, through stochastic matching."""
