import re
from dataclasses import replace

import pytest
from building import chunks, conductor, events_of, meta, part, read
from hypothesis import given
from hypothesis import strategies as st

from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import parse_song

LINES = [
    ("cp1252", "Près de la fenêtre où l'été s'achève, ma sœur chante à côté du garçon"),
    ("latin_1", "Über die Brücke gehen wir früh, die Vögel singen süß"),
    ("latin_1", "Mañana cantaré una canción, el niño sueña allí también"),
    ("latin_1", "Perché non è più così, la città dormirà"),
    ("cp1254", "Dağların ardında güneş doğuyor, kuşlar şarkı söylüyor ışıklı bahçede"),
    ("cp1251", "Над рекой стоит берёза, ветер песню ей поёт, и далеко за лесом солнце встаёт"),
    ("cp1253", "Πάνω στο κύμα τραγουδά η θάλασσα και το φεγγάρι λάμπει στο νησί"),
    ("shift_jis", "あ お い そ ら に ソ ラ シ ド 表 の 道 を 歩 い て"),  # ソ and 表 end in the byte of a backslash
    ("gbk", "月 亮 照 在 小 河 上 我 们 一 起 唱 着 歌"),
    ("euc_kr", "푸른 하늘 아래 우리 함께 노래해요"),
]


@pytest.mark.parametrize(("encoding", "line"), [*LINES, *(("utf_8", line) for _, line in LINES)])
def test_lyrics_in_any_encoding_are_read_and_written_back(encoding, line):
    syllables = re.findall(r"\S{1,3} ?", line + " ")
    song = read([*chunks(), [meta(5, text.encode(encoding), 480 * k) for k, text in enumerate(syllables)]])
    assert [lyric.text for lyric in song.lyrics] == [text.strip() for text in syllables]
    assert parse_song(midi_bytes(song), "again.mid").lyrics == song.lyrics


@pytest.mark.parametrize(
    ("encoding", "name"), [("latin_1", "Flûte"), ("shift_jis", "メロディ"), ("utf_8", "钢琴"), ("latin_1", "Für Elise")]
)
def test_titles_names_and_markers_share_the_encoding(encoding, name):
    raw = name.encode(encoding)
    song = read([[*conductor(), meta(3, raw), meta(6, raw)], [meta(3, raw), *part("", 0, [(0, 1, 60)], 0)]])
    assert song.title == song.tracks[0].name == song.marks[0].text == name
    written = events_of(midi_bytes(replace(song, tracks=[replace(song.tracks[0], events=None)])))
    assert meta(3, raw) in written[0] and meta(3, raw) in written[1]


@given(st.binary(max_size=40))
def test_any_bytes_make_a_name_that_is_safe_to_show(name):
    assert read([conductor(), [meta(3, name), *part("", 0, [(0, 1, 60)], 0)]]).tracks[0].name.isprintable()
