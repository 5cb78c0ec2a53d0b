"""The CKY parser, its packed forest and its derivations."""
