"""Bytes become the right text, or are refused with their line."""

import zipfile
from pathlib import Path

import pytest

from gramloom import GramloomError, text_encoding
from gramloom.formats.text import read_text


@pytest.fixture
def read(tmp_path):
    def call(data):
        (tmp_path / "a.txt").write_bytes(data)
        return read_text(tmp_path / "a.txt")

    return call


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp932", "品名,数\nりんご,3\n鉛筆,5\n"),
        ("cp1251", "город\nрека\n"),
        ("cp1250", "Plzeň\nČeské Budějovice\n"),
        ("cp949", "서울,부산\n"),
        ("gb18030", "北京,上海\n"),
        ("cp1252", "crème brûlée\nSão Paulo\n"),
        ("cp1252", "£5\n£6\n"),
        ("cp1252", "temp °C,µg\n1,2\n"),
        ("cp1252", "größe;x\n" + "1;2\n" * 50),
        pytest.param("cp1251", "1,2\n" * 60_000 + "северный ветер\n", id="late"),
        ("cp1252", "it’s\n"),
        ("cp1252", "name,n\naño,1\n"),
        ("cp1253", "πόλη\nΑθήνα\nΘεσσαλονίκη\n"),
        ("cp1255", "עיר,מחיר\nירושלים,12\nחיפה,7\n"),
        ("euc_jp", "都市,価格\n東京,12\nさっぽろ,3\n"),
        ("iso8859_2", "Łódź,12\nGdańsk,7\nŚwinoujście,3\nElbląg,1\n"),
        ("mac_roman", "München,12\nKöln,7\nGießen,3\nDüsseldorf,2\n"),
        ("utf-16", "東京\n"),
        ("utf-8-sig", "é\n"),
        ("ascii", "\x1b[31m\x01\n"),
    ],
)
def test_common_encodings_are_worked_out(encoding, text, read):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "data",
    [
        "señor\nöl\n".encode() + b"stra\xdfe\n",
        "a\nb\nშენ\n".encode()[:-2] + b"\n",
        "a\nb\nToruń\nPoznań\nGdańsk\n".encode("cp1250"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line(data, read):
    with pytest.raises(GramloomError, match=r"a\.txt, line 3: the byte 0x.*--encoding"):
        read(data)


def test_a_named_encoding_overrules(read):
    with text_encoding("cp1253"):
        assert read("Αθήνα".encode("cp1253")) == "Αθήνα"
    with text_encoding("latin-1"):
        assert read("é".encode()) == "Ã©"


def test_the_option_leaves_a_utf8_grammar_alone(command):
    Path("g.gram").write_text('s ::= "ναι"', "utf-8")
    Path("s.txt").write_text("ναι\n", "cp1253")
    assert command("check", "g.gram", "s.txt", "--encoding", "cp1253")[0] == 0
    status, _, message = command("check", "g.gram", "s.txt", "--encoding", "rot13")
    assert status == 2 and "is not an encoding" in message


def test_an_archive_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "a,b\n1,2\n")
    with pytest.raises(GramloomError, match="ZIP archive"):
        read_text(tmp_path / "a.zip")
