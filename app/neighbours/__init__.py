"""The context in which to judge a node: a few of those that it is joined to."""
