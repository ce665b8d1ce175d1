"""Words, charts, reports and records. Nothing here needs a server."""
