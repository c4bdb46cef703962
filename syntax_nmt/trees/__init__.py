"""Constituency and dependency trees: reading, cleaning, and matching them to tokens as graphs."""
