"""Likelihoods, and what they share: the optimiser, the covariance and the estimate."""
