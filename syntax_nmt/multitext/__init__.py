"""Parsing, alignment, training, translation and evaluation, all by one generalized parser."""
