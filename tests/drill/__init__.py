"""The fault drill: `python -m tests.drill` breaks a real deployment while clients use it."""
