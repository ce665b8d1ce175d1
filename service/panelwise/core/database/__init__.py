"""The connection, the shared tables and their migration."""
