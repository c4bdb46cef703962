"""Parallel corpora as people have them: a prefix, TSV, CSV, `source ||| target` or TMX."""
