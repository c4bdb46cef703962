"""Text on its way to and from a model: normalising, tokenising and subwords."""
