"""Who is calling, and the trail of what they did."""
