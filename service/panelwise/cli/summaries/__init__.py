"""Results, told to a person at the terminal."""
