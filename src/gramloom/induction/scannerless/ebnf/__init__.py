"""The structure of a format that people designed: sequences, options and lists, with a few shared parts."""
