"""Tables as spreadsheets, ledgers and other keyboards write them."""

import openpyxl
import pytest

from gramloom import GramloomError
from gramloom.formats.tables.columns import read_columns
from gramloom.formats.tables.table import read_table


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


def test_a_workbook_with_decimal_commas_may_have_points_for_thousands(tmp_path):
    book = openpyxl.Workbook()
    for row in [("price", "count"), ("1,5", "1.385"), ("20,25", "294")]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(GramloomError, match=r"line 2: '1\.385' in column 'count' may be 1\.385 or 1385"):
        read_columns(read_table(tmp_path / "t.xlsx"))


def one_column(cells, folder):
    return columns("n,v\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells)), folder)[1]


@pytest.mark.parametrize(
    ("cells", "odd"),
    [
        (["1.5", "n.d.", "2.5", "n.d.", "0.7", "n.d."], "n.d."),
        (["0.5", "0.5", "1.5", "<0.1", "<0.1", "1.5"], "<0.1"),
        ([*range(20, 50), *["unknown", "refused", "tbc"] * 20], "unknown"),
        ([10, 25, "missing", 31], "missing"),
        ([f"{n} kg" for n in range(50, 70)], "50 kg"),
        (["08", "09", "10.5", "lost", "11.5", "12.5"], "lost"),
    ],
)
def test_measurements_with_stray_text_are_refused_however_much_there_is(cells, odd, tmp_path):
    with pytest.raises(GramloomError, match=f"line {cells.index(odd) + 2}: .*'{odd}' is not a number"):
        one_column(cells, tmp_path)


@pytest.mark.parametrize(
    "cells",
    [
        ["2", "3", "4", "5more"] * 5,
        [*map(str, range(113800, 113830)), *(f"PC {n}" for n in range(17590, 17600))],
        ["1st", "2nd", "3rd"] * 5,
        [f"{row}{seat}" for row in range(1, 9) for seat in "ABCDEF"],
        ["1.5 l diesel", "petrol", "2.0", "electric", "hybrid"] * 3,
        ["01067", "10115", "80331"],
        ["10-19", "20-29", "30-39", "40-49"],
        [f"2024-{month:02}" for month in range(1, 13)] + ["2025-01", "2025-02"],
    ],
)
def test_categories_that_look_like_numbers_stay_text(cells, tmp_path):
    column = one_column(cells, tmp_path)
    assert (column.numbers, column.texts) == (None, cells)


@pytest.mark.parametrize("first", ["5.1,3.5,1.4,a", "5.1,3.5,4.4,c", "0,0,1,c"])
def test_a_table_with_no_header_does_not_lose_its_first_row(first, tmp_path):
    with pytest.raises(GramloomError, match="no column names"):
        columns(f"{first}\n4.9,3.0,1.4,a\n6.2,2.9,4.3,b\n", tmp_path)


@pytest.mark.parametrize("first", ["0,1,2,3", "2019,2020,2023,land", "400.5,401,401.5,kind"])
def test_numbers_may_name_columns(first, tmp_path):
    assert len(columns(f"{first}\n4.9,3.0,1.4,a\n6.2,2.9,4.3,b\n", tmp_path)) == 4


def test_a_row_of_units_is_not_data(tmp_path):
    for units in ("-,,-", "m,,kg"):
        with pytest.raises(GramloomError, match="line 2"):
            columns(f"a,b,c\n{units}\n1.5,x,2.5\n2.5,y,3.5\n", tmp_path)
