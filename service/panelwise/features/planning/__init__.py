"""How many experts and scenarios a study needs."""
