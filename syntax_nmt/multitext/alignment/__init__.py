"""Word alignment by parsing, with a G() bootstrapped from simpler models."""
