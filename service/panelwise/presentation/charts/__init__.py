"""Each chart is drawn once, as shapes; `svg` and `png` turn those into pictures."""
