"""Bytes to rows to arrays, and back, for every door. Nothing here needs the server."""
