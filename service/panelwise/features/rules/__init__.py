"""Bedside rules of a study, or of a table of cases."""
