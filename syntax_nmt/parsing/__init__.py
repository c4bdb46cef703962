"""Constituency parsing with benepar's models: parse a corpus, train a parser. No fairseq."""
