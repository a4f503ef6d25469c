"""Training the networks that hear keys and chords and harmonize tunes."""
