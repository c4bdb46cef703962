"""Importing this makes all the architectures known to fairseq."""

from syntax_nmt.models import syntax_lightconv, syntax_lstm, syntax_stacked_lstm, syntax_transformer

__all__ = ["syntax_lightconv", "syntax_lstm", "syntax_stacked_lstm", "syntax_transformer"]
