"""Ending a round, amending the study, and what the next round takes from the earlier ones."""
