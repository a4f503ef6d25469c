"""From written notes to marked parts. Nothing here adds a note."""
