"""A study's designs."""
