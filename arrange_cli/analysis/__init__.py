"""What a musician hears in a song: its keys, chords, form, bass and tune."""
