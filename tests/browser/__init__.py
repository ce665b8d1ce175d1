"""A package, so that its server and its browser stop when its tests have run."""
