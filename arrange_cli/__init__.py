"""Arrange a song for any ensemble, for solo piano or with drums."""
