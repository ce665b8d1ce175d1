"""Tabu search for D-efficient scenarios. `rounds.improve` is the way in."""
