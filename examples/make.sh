#!/bin/sh
# Writes the arrangements in this folder and the README's picture. Needs the pdf extra, and poppler's pdftoppm.
set -e
cd "$(dirname "$0")"

arrange orchestrate song.mid --seed 1 --instruments violin,cello,flute -o song-trio.mid
arrange orchestrate song.mid --seed 1 --ensemble string-quartet -o song-quartet.mid -o song-quartet.pdf
arrange piano song.mid --seed 1 -o song-piano.mid -o song-piano.pdf

arrange orchestrate piano-piece.mid --seed 1 --ensemble wind-quintet -o piano-piece-winds.mid -o piano-piece-winds.pdf
arrange drums piano-piece.mid --seed 1 -o piano-piece-drums.mid

arrange orchestrate waltz.mid --seed 1 --ensemble string-trio -o waltz-strings.mid -o waltz-strings.pdf
arrange piano waltz.mid --seed 1 -o waltz-piano.mid

arrange piano lead-sheet.musicxml --seed 1 --chords -o lead-sheet-piano.mid -o lead-sheet-piano.pdf

pdftoppm -png -gray -singlefile -r 110 -H 445 piano-piece-winds.pdf ../docs/winds
