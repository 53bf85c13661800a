"""Models that Algorithm 1 can tune, and the parts that they share."""
