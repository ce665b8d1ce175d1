"""What a model is: its saved form, its kinds, and the shares that it gives."""
