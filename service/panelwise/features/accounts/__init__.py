"""Users, their roles and sessions, API keys, and who did what."""
