"""Formats with no separators, such as regular expressions, whose tokens are classes of characters."""
