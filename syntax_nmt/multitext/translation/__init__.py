"""Translation by parsing, and reranking of other systems by the multiparser."""
