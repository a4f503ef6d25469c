"""Reading MusicXML: the document, each part's measures, the order in which they are played, and the song."""
