"""Recognising, parsing, counting and sampling."""
