"""Real decisions: recording them, checking the published model on them, and learning from them."""
