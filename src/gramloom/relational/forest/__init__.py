"""A random forest on the summaries and on Weisfeiler-Lehman counts."""
