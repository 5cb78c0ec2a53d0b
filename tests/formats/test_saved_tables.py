"""Tables as spreadsheets, ledgers and other keyboards write them."""

import pytest

from gramloom import GramloomError
from gramloom.formats.columns import read_columns
from gramloom.formats.table import read_table


def columns(text, folder):
    (folder / "t.csv").write_text(text, "utf-8")
    return read_columns(read_table(folder / "t.csv"))


def test_other_spellings_of_the_same_values(tmp_path):
    names, sizes = columns("name,size\ncafé,１．５\ncafe\u0301,20.5-\n", tmp_path)
    assert names.texts == ["café", "café"] and sizes.numbers.tolist() == [1.5, -20.5]


@pytest.mark.parametrize(
    ("row", "message"),
    [("c,#DIV/0!", "'#DIV/0!' is not a number"), ("c,inf", "'inf'"), ("Total,3.5", "totals")],
)
def test_what_is_not_data_is_named(row, message, tmp_path):
    with pytest.raises(GramloomError, match=f"line 4: .*{message}"):
        columns(f"name,size\na,1.5\nb,2\n{row}\n", tmp_path)


def test_a_category_called_total_is_data(tmp_path):
    assert columns("kind,size\na,1.5\nb,2\ntotal,9\n", tmp_path)[1].numbers.tolist() == [1.5, 2, 9]
