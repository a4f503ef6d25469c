"""Pages and sound: PDF, WAV, MP3 and the page with a player."""
