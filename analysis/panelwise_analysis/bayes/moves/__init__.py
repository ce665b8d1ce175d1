"""The sampler's moves. Each takes a state to a state, and leaves `log_posterior` as it is.

A move's `step(target, tuning, state, rng)` also gives the share of its proposals that it accepts.
"""
