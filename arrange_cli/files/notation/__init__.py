"""From notes on the grid to a score that players can read: staves, voices, values, spelling and marks."""
