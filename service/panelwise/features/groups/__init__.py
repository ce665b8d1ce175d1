"""Groups within a panel, and the model of another panel on this one's answers."""
