"""From what users upload to a stored graph."""
