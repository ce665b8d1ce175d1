"""Users, their sessions, API keys, and who did what."""
