"""Answers and cases as arrays."""
