"""The server: the web application, its processes and the demo."""
