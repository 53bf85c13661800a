"""Finding nodes by their text and metadata, and counting what is found."""
