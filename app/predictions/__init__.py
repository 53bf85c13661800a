"""Reading and exporting predictions."""
