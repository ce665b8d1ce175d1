"""The public name of the assessor that takes cases as people type them."""
