"""What the pages share: the application, templates and static files."""
