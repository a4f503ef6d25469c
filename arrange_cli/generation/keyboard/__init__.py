"""Putting what the model wrote for a keyboard under two hands."""
