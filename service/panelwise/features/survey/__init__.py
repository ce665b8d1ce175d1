"""What an expert's link opens."""
