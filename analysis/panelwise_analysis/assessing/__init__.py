"""What a model says of a case: its share, interval, contributions and unknown factors."""
