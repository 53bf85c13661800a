"""What was served when: the feed of changes, and one node's past."""
