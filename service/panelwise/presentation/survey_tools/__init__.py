"""A design as a questionnaire for another survey tool."""
