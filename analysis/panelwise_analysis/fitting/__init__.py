"""From answers to a saved model, with its statistics."""
