"""Learning a scannerless grammar of short values, such as dates and URLs, where every character counts.

`active` does it with an oracle, and `passive` with none. Both find tokens, learn rules over those, and then write
each token out in characters.
"""
