"""Assessing cases."""
