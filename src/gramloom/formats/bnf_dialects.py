"""Where the manual of version 0.2.0 has `DataSizes`. The dialects are read in `grammars.bnf_dialects`."""

from gramloom.formats.grammars.bnf_dialects import DataSizes

__all__ = ["DataSizes"]
