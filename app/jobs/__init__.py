"""Work for the workers, as rows."""
