"""Standard MIDI Files: from bytes to events, from events to parts, and from parts to a song."""
