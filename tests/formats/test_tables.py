"""Finding a table's delimiter and header, the formats that are not text, and writing."""

import sqlite3
from contextlib import closing
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gramloom import GramloomError, load_samples
from gramloom.formats.tables.columns import read_columns
from gramloom.formats.tables.frames import frame_column
from gramloom.formats.tables.table import read_table, read_tables
from gramloom.formats.tables.writing import tidy_csv

PETS = [f"{['cat', 'dog', 'fish'][n % 3]},{['tame', 'wild'][n % 2]}" for n in range(30)]


@pytest.fixture
def saved(tmp_path):
    def save(lines, name="t.csv"):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return tmp_path / name

    return save


def test_commas_in_the_names_and_the_numbers_do_not_divide(saved):
    table = read_table(saved(["speed, km/h;fuel, l", *(f"{n},5;{n % 7},25" for n in range(12))]))
    assert table.header == ["speed, km/h", "fuel, l"]
    assert read_columns(table)[1].numbers[1] == 1.25


def test_a_list_in_a_cell_does_not_divide(saved):
    assert read_table(saved(["n,tags", *(f"{n},a;b" for n in range(12))])).header == ["n", "tags"]


def test_rs_row_names_get_a_column_of_their_own(saved):
    table = read_table(saved(["kind,temper", *(f"pet{n},{row}" for n, row in enumerate(PETS))]))
    assert (table.header, len(table.rows), table.rows[0]) == (
        ["", "kind", "temper"],
        30,
        ("pet0", "cat", "tame"),
    )


def test_a_delimiter_at_the_end_of_each_row_of_data(saved):
    table = read_table(saved(["kind,temper", *(f"{row}," for row in PETS)]))
    assert (table.header, len(table.rows)) == (["kind", "temper"], 30)


def test_a_title_with_a_comma_is_not_rs_header(saved):
    table = read_table(
        saved(["Pets, 2024", "name,kind,temper", *(f"p{n},{row}" for n, row in enumerate(PETS))])
    )
    assert (table.header, table.lines[0]) == (["name", "kind", "temper"], 3)


@pytest.mark.parametrize(
    "rows", [PETS, [f"2024-01-{n + 10},note {n}" for n in range(9)], ["3.5,7", "1,2", "5,6"]]
)
def test_a_table_with_no_header_is_refused(rows, saved):
    with pytest.raises(GramloomError, match="line 1: the first row holds data"):
        read_table(saved(rows))


def test_a_second_header_is_not_data(saved):
    with pytest.raises(GramloomError, match="line 32: the row repeats the header"):
        read_table(saved(["kind,temper", *PETS, "kind,temper", *PETS]), "kind")


def test_lines_are_counted_past_long_cells_and_blank_rows(saved):
    table = read_table(saved(["a,b", *["1,x"] * 700, '2,"two', 'lines"', "", ",", *["3,y"] * 700]))
    assert (len(table.lines), table.lines[700], table.lines[701], table.lines[-1]) == (1401, 702, 706, 1405)


def frame():
    return pd.DataFrame(
        {
            "size": [1.957, None, 950.0],
            "code": ["007", "012", None],
            "sold": pd.to_datetime(["2024-01-31 00:00", None, "2024-02-01 12:00"]),
            "new": [True, False, True],
        }
    )


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.sqlite", "frame"])
def test_every_format_gives_the_same_columns(name, tmp_path):
    path = tmp_path / name
    if name == "t.xlsx":
        frame().to_excel(path, index=False, startrow=2, startcol=1)
    elif name == "t.parquet":
        frame().to_parquet(path)
    elif name == "t.sqlite":
        with closing(sqlite3.connect(path)) as database:
            frame().to_sql('odd "name"', database, index=False)
    if name == "frame":
        size, code, sold, new = (frame_column(title, cells) for title, cells in frame().items())
    else:
        size, code, sold, new = read_columns(read_table(path), {"new": True})
    np.testing.assert_array_equal(size.numbers, [1.957, np.nan, 950])
    np.testing.assert_array_equal(sold.numbers, [19753, np.nan, 19754.5])
    assert (code.kind, code.texts, sold.kind, new.numbers.tolist()) == (
        "text",
        ["007", "012", None],
        "date",
        [1, 0, 1],
    )


def test_one_of_several_tables_is_named_or_found_by_a_column(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as database:
        database.executescript(
            """create table buyer (id integer primary key, town text); insert into buyer values (1, 'Ulm');
            create table sale (who integer references buyer, price real); insert into sale values (1, 2.5);"""
        )
    with pytest.raises(
        GramloomError, match=r"holds the tables buyer, sale; name one, as in .*shop\.db:buyer"
    ):
        read_table(path)
    assert read_table(path, "price").rows == read_table(f"{path}:sale").rows == [("1", "2.5")]
    buyer, sale = read_tables(path).values()
    assert (buyer.key, sale.references) == ("id", {"who": "buyer"})


@pytest.mark.parametrize(("cell", "message"), [("#DIV/0!", "is not a number"), ("=A2*2", "no stored value")])
def test_a_cell_without_a_value_is_not_a_gap(cell, message, tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "day"], [1.5, date(2024, 1, 1)], [cell, date(2024, 1, 2)]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(GramloomError, match=f"line 3: .*{message}"):
        read_columns(read_table(tmp_path / "t.xlsx"))


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.sqlite"])
def test_a_damaged_file_is_named(name, saved):
    with pytest.raises(GramloomError, match=f"{name}: cannot be read as"):
        read_table(saved(PETS, name))


def test_text_is_never_a_formula_and_numbers_stay_numbers():
    cells = ["@sum", "+1 555 0100", "-2+3", " =1", "+1.5", "-3%", "-1e-05", "-", "a=b"]
    lines = tidy_csv(["=A1"], [[cell] for cell in cells]).splitlines()
    assert lines == ["'=A1", *(f"'{cell}" for cell in cells[:4]), *cells[4:]]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("s.csv", ["id,text,is_valid", "0,ab,yes", "1,ba,no"]),
        ("s.csv", ["text,outcome,count", "ab,accepted,1", "ba,rejected,1"]),
        ("s.jsonl", ['{"text": "ab", "Accepted": true, "n": 5}', '{"text": "ba", "accepted": false}']),
        ("s.jsonl", ['{"text": "ab", "meta": {"valid": true}}', '{"text": "ba", "meta": {"valid": false}}']),
    ],
)
def test_a_column_that_plainly_holds_labels_is_used(name, lines, saved):
    assert load_samples(saved(lines, name)).labels == [True, False]


@pytest.mark.parametrize(
    ("title", "good", "bad"),
    [("broken", 1, 0), ("y", 1, 0), ("run", "OK", "Timeout"), ("exit_code", 0, 2), ("error", "", "no a")],
)
def test_a_column_that_may_hold_labels_is_named(title, good, bad, saved):
    with pytest.raises(GramloomError, match=f"the column '{title}' may say which samples are valid"):
        load_samples(saved([f"text,{title}", f"ab,{good}", f"ba,{bad}"]))


def test_other_columns_beside_samples_are_passed_over(saved):
    lines = ["text,note,status", *(f"a{n},{'ok' if n == 3 else f'from {n}'},200" for n in range(9))]
    assert load_samples(saved(lines)).labels == [None] * 9


def test_comments_above_the_header_are_passed_over(saved):
    table = read_table(saved(["# run 4, cold", "# by Ann, Bo", "volts,amps", "1,2", "3,5", "4,9"]))
    assert (table.header, len(table.rows)) == (["volts", "amps"], 3)
    assert read_table(saved(["#,volts", "1,2", "2,5", "3,9"])).header == ["#", "volts"]


def test_one_column_with_decimal_commas_is_not_rs_layout(saved):
    [column] = read_columns(read_table(saved(["length", "1,5", "2,25", "0,8"])))
    assert column.numbers.tolist() == [1.5, 2.25, 0.8]
    assert read_table(saved(["count", *(f"{n + 1},{n % 3}" for n in range(9))])).header == ["", "count"]


def test_a_quoted_cell_may_follow_a_space(saved):
    table = read_table(saved(["n, place, size", '1, "Paris, TX", 3', '2, "Rome, GA", 4']))
    assert (table.header, table.rows[0]) == (["n", "place", "size"], ("1", "Paris, TX", "3"))


@pytest.mark.parametrize(
    "rows",
    [
        ["1,2,3", "4,9,2", "3,3,8", "0,1,0"],
        ["0,1", "1,0", "1,1", "0,0"],
        ["1990,1500", "1991,1700", "1992,1800"],
    ],
)
def test_a_first_row_that_is_in_order_by_chance_is_no_header(rows, saved):
    with pytest.raises(GramloomError, match="line 1: the first row holds data"):
        read_table(saved(rows))


@pytest.mark.parametrize(
    "rows",
    [
        ["0,1", "0.5,1.5", "-0.5,0.2"],
        ["0,1,2,3", "1,0,2,2", "0,3,1,4"],
        ["2023,2024", "1900,2000", "2100,2200"],
    ],
)
def test_numbers_may_name_the_columns(rows, saved):
    assert read_table(saved(rows)).header == rows[0].split(",")


@pytest.mark.parametrize("last", ["Summe,9,15", ",9,15", "Average,3,5"])
def test_a_summary_row_is_known_by_its_content(last, saved):
    with pytest.raises(GramloomError, match="line 5: the last row holds totals"):
        read_columns(read_table(saved(["name,a,b", "x,1,2", "y,3,4", "z,5,9", last])))


def test_signs_that_happen_to_add_up_are_data(saved):
    rows = [f"p{n},{sign}" for n, sign in enumerate([1, -1, 1, -1, 1, -1, 1, 1])]
    assert len(read_columns(read_table(saved(["name,sign", *rows])))[1].numbers) == 8


def test_markdowns_rule_is_not_data(saved):
    with pytest.raises(GramloomError, match="line 2: the row holds only dashes"):
        read_columns(read_table(saved(["| a | b |", "|---|--:|", "| 1 | 2 |", "| 3 | 5 |"])))
