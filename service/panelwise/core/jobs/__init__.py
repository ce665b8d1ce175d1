"""Work that runs outside the web process."""
