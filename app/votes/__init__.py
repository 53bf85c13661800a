"""Several reviewers: their votes, what those settle, and what is left to adjudicate."""
