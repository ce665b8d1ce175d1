"""Defining a study, and opening and closing its survey."""
