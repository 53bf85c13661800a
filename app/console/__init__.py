"""The web console. `static/` is all of it, and speaks to the public API alone."""
