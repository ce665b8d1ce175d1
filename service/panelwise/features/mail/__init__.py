"""Invitations, reminders and password links by mail."""
