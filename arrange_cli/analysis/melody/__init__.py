"""Finding the tune."""
