"""What experts should look at: the queue, and suspect labels."""
