"""The commands that turn a song into REMI-z text, and back."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from arrange_cli.cli import options as o
from arrange_cli.cli.messages import answer, say, warn_of
from arrange_cli.errors import ArrangeError


def tokenize(
    song: o.Song,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="By default, it is printed.")] = None,
    normalize: Annotated[bool, Option("--normalize", help="Move it to C major or A minor first.")] = False,
    pickup: o.Pickup = None,
    metre: o.Metre = None,
) -> None:
    """Write a song as REMI-z tokens, one bar a line."""
    from arrange_cli.analysis.keys import song_key
    from arrange_cli.files.atomic import write_atomically
    from arrange_cli.files.output_names import refuse_inputs
    from arrange_cli.files.read import read_song
    from arrange_cli.music.keys import normalizing_shift
    from arrange_cli.remiz import text

    read = read_song(song, pickup=pickup, metre=metre)
    warn_of(song, read)
    tokens = text.tokenize(read, normalizing_shift(song_key(read)) if normalize else 0)
    if output is None:
        answer(tokens)
    else:
        refuse_inputs(output, [song])
        write_atomically(output, tokens.encode())
        say(f"wrote {output}")


def detokenize(
    tokens: Annotated[Path, Argument(metavar="TOKENS", help="A text file of REMI-z tokens, or - for standard input.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="By default, a new .mid in the current folder.")
    ] = None,
) -> None:
    """Turn REMI-z tokens back into a song."""
    from arrange_cli.files.output_names import refuse_inputs
    from arrange_cli.files.write import write_song
    from arrange_cli.remiz import text

    piped = str(tokens) == "-"
    try:
        song = text.detokenize((sys.stdin.buffer.read() if piped else tokens.read_bytes()).decode("utf-8-sig"))
    except OSError as error:
        raise ArrangeError(f"cannot read {tokens}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ArrangeError(f"{tokens} is not UTF-8 text") from error
    if output:
        refuse_inputs(output, [tokens])
    (written,) = write_song(song, song, output or Path(f"{'tokens' if piped else tokens.stem}.mid"), new=not output)
    say(f"wrote {written}")
