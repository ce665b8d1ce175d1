"""Arithmetic that knows nothing of studies."""
