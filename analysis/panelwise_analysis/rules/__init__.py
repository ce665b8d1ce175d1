"""Bedside rules: trees, point scores and rule sets, from a panel's model or a table of cases."""
