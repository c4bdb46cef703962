"""Syntax-aware machine translation: a fairseq plugin and a generalized parser."""
