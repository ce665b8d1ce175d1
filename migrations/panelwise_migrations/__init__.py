"""Alembic revisions of the Panelwise database."""
