"""The journal report and the model card."""
