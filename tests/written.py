"""Pieces of MusicXML for the tests of the score reader."""

from building import musicxml

from arrange_cli.files.read import parse_song

FORWARD = '<barline location="left"><repeat direction="forward"/></barline>'
BACK = '<barline><repeat direction="backward"/></barline>'
TIE_ON, TIE_BACK = '<tie type="start"/>', '<tie type="stop"/>'


def read(*measures, described="", head="", **options):
    return parse_song(musicxml((described, measures), head=head), "score.musicxml", **options)


def read_parts(*parts):
    return parse_song(musicxml(*(("", measures) for measures in parts)), "score.musicxml")


def timed(song, track=0):
    """Each note's onset, pitch and duration."""
    return [note[:3] for note in song.tracks[track].notes]


def direction(printed, played=""):
    return f"<direction><direction-type>{printed}</direction-type>{played and f'<sound {played}/>'}</direction>"


def text(words):
    return direction(f"<words>{words}</words>")


def backup(duration):
    return f"<backup><duration>{duration}</duration></backup>"


def notations(inside):
    return f"<notations>{inside}</notations>"


def tuplet(value, actual, normal):
    ratio = f"<actual-notes>{actual}</actual-notes><normal-notes>{normal}</normal-notes>"
    return f"<type>{value}</type><time-modification>{ratio}</time-modification>"


def symbol(step, kind, extra=""):
    return f"<harmony><root><root-step>{step}</root-step></root><kind>{kind}</kind>{extra}</harmony>"


def degree(value, alter, action):
    return (
        f"<degree><degree-value>{value}</degree-value><degree-alter>{alter}</degree-alter>"
        f"<degree-type>{action}</degree-type></degree>"
    )
