"""Active learning of short values, such as dates, URLs and log lines, where every character and space counts."""
