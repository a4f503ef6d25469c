"""Who does what in each section."""
