"""Evaluation of translations by parsing them together with their references."""
