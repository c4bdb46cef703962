"""Generalized Multitext Grammars: productions, their text form, normal forms and tables."""
