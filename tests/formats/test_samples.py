import csv
import gzip
import json

import pytest

from gramloom import GramloomError, load_samples
from gramloom.formats.text import check_output, write_text

AWKWARD = ["0011", "NA", "null", "", "[/x]", "$a$", "<b>", " padded ", "a\x0cb\u2028c", "0011"]


def loaded(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_samples(tmp_path / name)


def test_awkward_samples_are_unchanged_in_every_format(tmp_path):
    assert loaded(tmp_path, "s.txt", "\n".join(AWKWARD)).texts == AWKWARD
    assert loaded(tmp_path, "s.txt.gz", gzip.compress("\r\n".join(AWKWARD).encode("utf-16"))).texts == AWKWARD
    assert (
        loaded(tmp_path, "s.jsonl", "\n".join(json.dumps({"text": text}) for text in AWKWARD)).texts
        == AWKWARD
    )
    with (tmp_path / "s.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["text"], *([text] for text in AWKWARD)])
    assert load_samples(tmp_path / "s.csv").texts == AWKWARD
    (tmp_path / "folder").mkdir()
    for name, text in [*enumerate(AWKWARD), (".DS_Store", "not a sample")]:
        (tmp_path / "folder" / str(name)).write_bytes(text.encode())
    assert load_samples(tmp_path / "folder").texts == AWKWARD


@pytest.mark.parametrize("header", ["", "4 2\n"])
def test_abbadingo(header, tmp_path, caplog):
    caplog.set_level("INFO")
    samples = loaded(tmp_path, "train", header + "1 0\n1 2 a bb\n\n0 1 a\n-1 1 bb\n")
    assert samples.texts == [(), ("a", "bb"), ("a",), ("bb",)]
    assert samples.labels == [True, True, False, None]
    assert "read as Abbadingo" in caplog.text


def test_lines_of_numbers_are_not_abbadingo(tmp_path):
    assert loaded(tmp_path, "s.txt", "1 2 3\n1 1 5\n").texts == ["1 2 3", "1 1 5"]


def test_a_spreadsheet_export(tmp_path):
    samples = loaded(
        tmp_path, "s.csv", '\ufeffMy samples;\r\n\r\nLabel;Text\r\nTRUE;a,b\r\n;\r\n0;"x;""y"""\r\n'
    )
    assert (samples.texts, samples.labels) == (["a,b", 'x;"y"'], [True, False])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.txt", "1 1 a\n" * 20 + "1 2 a\n", "line 21: not an Abbadingo row"),
        ("s.jsonl", '{"text": "a"}\n{"text": 11}', 'line 2: no "text" that is a string'),
        ("s.jsonl", '{"text": "a"', "line 1: not JSON"),
        ("s.jsonl", '{"text": "a", "label": "maybe"}', "label 'maybe' is unclear"),
        ("s.csv", "text,label\na,1\nb,c,1\n", "line 3: the row has 3 cells"),
        ("s.csv", "text,label\n,-\na,1E+00\n", "line 2: the label '-' is unclear"),
        ("s.csv", 'text,label\n"a,1\n', "line 2: bad quoting"),
        ("s.csv", "string,label\na,1\n", "a column named 'text'"),
        ("s.txt", "ab".encode("utf-16-le"), "save it as UTF-8"),
        ("s.gz", "plain", "cannot be read"),
    ],
)
def test_bad_samples_name_the_cause(name, content, message, tmp_path):
    with pytest.raises(GramloomError, match=message):
        loaded(tmp_path, name, content)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    write_text(tmp_path / "g.gram", "old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(GramloomError, match="no space left"):
        write_text(tmp_path / "g.gram", "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_an_output(tmp_path):
    (tmp_path / "a").write_text("")
    (tmp_path / "link").symlink_to(tmp_path / "a")
    for output, inputs in [("link", ["a"]), ("new", ["."]), ("missing/new", [])]:
        with pytest.raises(GramloomError, match="cannot be written"):
            check_output(tmp_path / output, [tmp_path / name for name in inputs])


def test_an_empty_file_draws_no_remark_and_a_line_of_spaces_does(tmp_path, caplog):
    caplog.set_level("INFO")
    (path := tmp_path / "a.txt").write_text("")
    assert not load_samples(path).texts and not caplog.text
    path.write_text("ab\n  \n")
    assert load_samples(path).texts == ["ab", "  "] and "line 2: a line of nothing but" in caplog.text
