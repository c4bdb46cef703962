"""The one chart parser, compiled with numba. `search.py` is the way in."""
