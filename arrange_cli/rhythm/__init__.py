"""From played times to written ones: accents, beats, bar lines, feel and quantizing."""
