"""A study for others to reanalyse, and a whole study for another installation."""
