"""A study's experts, and their answers as a table."""
