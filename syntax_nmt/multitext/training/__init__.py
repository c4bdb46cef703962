"""Estimating probabilistic grammars from multitext."""
