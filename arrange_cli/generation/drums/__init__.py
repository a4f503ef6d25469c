"""Writing for a drum kit."""
