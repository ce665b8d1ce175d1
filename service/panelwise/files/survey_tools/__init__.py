"""Ask a fixed design in a hospital's own survey tool, and read its answers back."""
