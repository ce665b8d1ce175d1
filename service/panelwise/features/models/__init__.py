"""A study's fitted models, and the one that is published."""
