"""Work on studies. Each folder has one feature's service functions and REST routes."""
