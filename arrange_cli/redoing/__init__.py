"""Writing some bars, or some players, of an earlier arrangement again."""
