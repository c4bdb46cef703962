"""Subtree exchange: new training pairs, made by swapping constituents with their translations."""
