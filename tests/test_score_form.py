"""The order in which a score's measures are played."""

import pytest
from building import xml_attributes as attributes
from building import xml_note as note
from written import BACK, FORWARD, direction, read, text

from arrange_cli.files.read import parse_song
from arrange_cli.music.song import Repeat


def opening(numbers):
    return f'<barline location="left"><ending number="{numbers}" type="start"/></barline>'


def ending(numbers):
    return opening(numbers) + CLOSE


def order_of(song):
    return "".join(str(each.pitch // 12 - 1) for each in song.tracks[0].notes)


def score(signs):
    return [attributes() * (k == 0) + note(f"C{k}", 24) + each for k, each in enumerate(signs)]


CLOSE = '<barline><ending type="discontinue"/></barline>'
THRICE = BACK.replace("/>", ' times="3"/>')
SEGNO, CODA = direction("<segno/>", 'segno="s"'), direction("<coda/>", 'coda="c"')
FORMS = {
    "01012": [FORWARD, BACK, ""],
    "01112": ["", FORWARD + BACK.replace("/>", ' times="3"/>'), ""],
    "01012323": ["", BACK, "", BACK],
    "01023": ["", ending(1) + BACK, ending(2), ""],
    "0102": ["", ending(1) + BACK, ""],
    "0101023": [FORWARD, ending("1, 2") + BACK, ending(3), ""],
    "01023435": ["", ending(1) + BACK, ending(2), "", ending(1) + BACK, ending(2)],
    "01201": ["", '<sound fine="yes"/>', '<sound dacapo="yes"/>'],
    "010234023": [FORWARD, ending(1) + BACK, ending(2), text("Fine"), text("D.C. al Fine")],
    "0123124": ["", SEGNO, '<sound tocoda="c"/>', '<sound dalsegno="s"/>', CODA],
    "012013": ["", text("To Coda"), text("D.C. al Coda"), direction("<coda/>")],
    "012312": ["", direction("<segno/>"), text("Fine"), text("D.S. al Fine")],
    "0121341566": [
        "",
        FORWARD + SEGNO + '<sound tocoda="c"/>',
        ending(1) + BACK,
        ending(2),
        text("D.S."),
        CODA,
        FORWARD + BACK,
    ],
    "012": ["", '<sound dalsegno="nowhere"/>', ""],
}
FAULTY_ENDINGS = [
    ("012034", [FORWARD, ending(1), BACK, ending(2), ""]),
    ("01230456", ["", ending(1), "", BACK, ending(2), "", ""]),
    ("01203", ["", ending(1), BACK, ""]),
    ("012034", ["", opening(1), BACK, opening(2), ""]),
    ("012034056", ["", ending(1), BACK, ending(2), BACK, ending(3), ""]),
    ("01023234", [FORWARD, ending(1) + BACK, ending(2) + FORWARD, BACK, ""]),
    ("0102324", ["", ending(1) + BACK, ending(2) + FORWARD, ending(1) + BACK, ending(2)]),
    ("010223", ["", ending(1) + BACK, ending(2) + FORWARD + BACK, ""]),
    ("01023434", ["", ending(1) + BACK, opening(2), FORWARD + CLOSE, BACK]),
    ("01023434", ["", ending(1) + BACK, ending(2), "", BACK]),
    ("01020103", ["", ending("1, 3") + BACK, ending(2) + BACK, ending(4)]),
    ("01010102", ["", ending("1.-3.") + BACK, ending(4)]),
    ("010102", ["", ending(1) + THRICE, ending(3)]),
    ("01010", ["", ending("1, 2") + THRICE]),
    ("010101", ["", ending("1, 2, 3") + BACK]),
    ("0102", ["", ending("") + BACK, ending("")]),
    ("013023", [FORWARD, ending(1), ending(2), BACK]),
    ("0102", ["", ending(1), ending(2)]),
    ("01020301", ["", ending("1, 4") + BACK + text("Fine"), ending(2) + BACK, ending(3) + text("D.C. al Fine")]),
    ("0112", [FORWARD.replace("left", "right"), "", BACK.replace("<barline", '<barline location="left"')]),
]
JUMPS = [
    ("0102", ["", ending(1) + text("D.C."), ending(2)]),
    ("001200", [BACK + text("Fine"), "", text("D.C. al Fine with repeats")]),
    ("01230145", ["", text("To Coda"), text("Fine"), text("D.C. al Coda"), text("Coda"), ""]),
    ("0123012", ["", text("To Coda"), text("Fine"), text("D.C. al Fine"), ""]),
    ("012013", ["", text("To Coda"), text("D.C.alCoda"), ""]),
    ("01201", ["", text("(fine)"), text("Menuetto da capo")]),
    ("012", ["", text("rall. al fine"), text("senza D.C.")]),
    ("012", ["", text("Coda"), ""]),
]


@pytest.mark.parametrize(("order", "signs"), [*FORMS.items(), *FAULTY_ENDINGS, *JUMPS], ids=lambda each: str(each)[:9])
def test_repeats_and_jumps_are_played_out(order, signs):
    assert order_of(read(*score(signs))) == order


@pytest.mark.parametrize(
    ("segno", "leave", "jump", "coda"),
    [
        (direction("<segno/>"), text("To Coda"), text("D.S. al Coda"), text("CODA")),
        (text("$"), text("To Ø"), text("D.S. al Ø"), text("Ø")),
        (direction('<words font-family="Maestro">%</words>'), text("Þ"), text("DS al Coda"), text("Þ")),
        (text("𝄋"), text("al Coda"), text("Dal Segno al 𝄌"), text("𝄌 Coda")),
        (text("\ue047"), text("\ue048"), text("D. S."), direction("<rehearsal>Coda</rehearsal>")),
        (
            direction("<symbol>segno</symbol>"),
            direction("<words>To </words><coda/>"),
            direction("<words>D.S. </words><segno/><words> al Coda</words>"),
            direction("<symbol>coda</symbol>"),
        ),
    ],
    ids=["words", "Opus", "Maestro", "Unicode", "SMuFL", "symbols"],
)
def test_jumps_in_words_and_fonts(segno, leave, jump, coda):
    assert order_of(read(*score(["", segno, leave, jump, coda, ""]))) == "01231245"


def test_a_da_capo_stays_in_its_movement_and_the_next_one_follows():
    numbered = zip((1, 2, 1, 2, 3, 1), score(["", "", "", text("Fine"), text("D.C. al Fine"), BACK]))
    measures = "".join(f'<measure number="{number}">{measure}</measure>' for number, measure in numbered)
    song = parse_song(f"<score-partwise><part>{measures}</part></score-partwise>".encode(), "score.xml")
    assert order_of(song) == "012342355"


def test_a_song_knows_what_it_repeats():
    song = read(*score(["", SEGNO + FORWARD, ending(1) + BACK, ending(2) + text("Fine"), text("D.S. al Fine")]))
    assert order_of(song) == "01213413"
    assert song.repeats == [Repeat(72, 96, 24), Repeat(144, 168, 24), Repeat(168, 192, 96)]
