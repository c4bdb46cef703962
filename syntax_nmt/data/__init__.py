"""Graphs on disk and in batches."""
