"""A model beyond its own panel: other groups of experts, and real decisions."""
