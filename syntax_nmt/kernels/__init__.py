"""The speed tricks, each behind a function that computes what plain torch would.

A CPU is bound by its arithmetic and memory, and a GPU, for models this small, by the number of
kernels that it launches. So on a GPU these functions are plain torch, in as few calls as can be.
"""
