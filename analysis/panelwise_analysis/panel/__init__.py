"""The panel itself: how far its experts agree, how each differs, and who answered carelessly."""
