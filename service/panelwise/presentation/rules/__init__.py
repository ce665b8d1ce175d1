"""A bedside rule in words, pictures and records."""
