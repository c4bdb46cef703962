"""Translating with a trained model: one-folder exports and the Python API."""
