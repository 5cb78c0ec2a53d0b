import numpy as np
import pytest

from gramloom.errors import GramloomError
from gramloom.formats.tables.columns import read_columns
from gramloom.formats.tables.dates import as_digits
from gramloom.formats.tables.table import read_table


@pytest.fixture
def columns(tmp_path):
    def read(text, **numeric):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_columns(read_table(tmp_path / "t.csv"), numeric)

    return read


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.5", "-2e3", " .25 "], [1.5, -2000, 0.25]),
        (["1,5", "−2", "1.234,5"], [1.5, -2, 1234.5]),
        (["1,234.5", "1 000", "(7)"], [1234.5, 1000, -7]),
        (["$3.50", "-$2", "4"], [3.5, -2, 4]),
        (["50%", "0", "-2.5 %"], [0.5, 0, -0.025]),
        (["1,5", "", "-0,25"], [1.5, np.nan, -0.25]),
        (["1", "NA", "?", ""], [1, np.nan, np.nan, np.nan]),
    ],
)
def test_numbers_as_people_write_them(columns, cells, numbers):
    column = columns("a;b\n" + "".join(f"{cell};x\n" for cell in cells))[0]
    np.testing.assert_array_equal(column.numbers, numbers)


def test_codes_and_words_stay_text(columns):
    code, country = columns("code,country\n0011,NA\n12,\n")
    assert (code.numbers, code.texts) == (None, ["0011", "12"])
    assert (country.numbers, country.texts) == (None, ["NA", None])


def test_the_caller_may_fix_a_type(columns):
    a, b = columns("a,b\n1,007\n2,8\n", a=False, b=True)
    assert a.numbers is None
    assert b.numbers.tolist() == [7, 8]


def test_other_columns_settle_an_ambiguous_one(columns):
    assert columns("a;b\n1,234;0,5\n")[0].numbers.tolist() == [1.234]
    assert columns("a;b\n1,234;0.5\n")[0].numbers.tolist() == [1234]
    assert columns("a,b\n1.234,x\n")[0].numbers.tolist() == [1.234]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1;x\n1,234;x\n", "line 3: '1,234' in column 'a' may be 1234 or 1.234"),
        ("1;x\n" * 20 + "1O;x\n", "line 22: .*'1O' is not a number"),
        ("12%;x\n12;x\n", "line 3: .*'12' beside '12%'"),
        ("$12;x\n€12;x\n", "line 3: .*'€12' beside"),
        ("01/02/2024;x\n03/04/2024;x\n", "line 2: .*day or the month first"),
        ("2024-01-31;x\n" * 20 + "2024-02-31;x\n", "line 22: .*holds dates, but '2024-02-31'"),
        ("1.5;x\n2.5;x\n3,5;x\n", "line 4: .*'3,5' has the other decimal mark"),
    ],
)
def test_a_doubtful_cell_is_named(columns, rows, message):
    with pytest.raises(GramloomError, match=message):
        columns("a;b\n" + rows)


def test_thousands_among_hundreds_are_not_taken_for_decimals(columns):
    with pytest.raises(GramloomError, match=r"line 3: '1\.200' in column 'a' may be 1\.2 or 1200"):
        columns("a\tb\n950\tx\n1.200\ty\n870\tz\n")


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "1969-12-02 18:00"],
        ["31.01.2024", "2.12.1969 18:00:00"],
        ["1/31/2024", "12/2/1969 6:00 PM"],
        ["2024-01-31T01:30:00+01:30", "1969-12-02T18:00:00Z"],
        ["Jan 31, 2024", "Dec 2, 1969 18:00"],
    ],
)
def test_dates_are_days_since_1970(columns, cells):
    column = columns("a;b\n" + "".join(f"{cell};x\n" for cell in [*cells, "NA"]))[0]
    assert column.kind == "date"
    np.testing.assert_array_equal(column.numbers, [19753, -29.25, np.nan])
    np.testing.assert_array_equal(as_digits(column.numbers), [20240131, 19691202.18, np.nan])


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("case", range(1, 21), True),
        ("ticket", range(5020, 5000, -1), True),
        ("lfd", [n * 7 % 20 for n in range(20)], True),
        ("left over", [n for n in range(30) if n % 4], True),
        ("customer_id", [n * n * 31 % 997 for n in range(20)], True),
        ("X", range(1, 21), True),
        ("Sample No.", range(1000, 1200, 10), True),
        ("x", range(1, 21), False),
        ("built", range(1990, 2010), False),
        ("time (s)", range(20), False),
        ("dose", range(0, 100, 5), False),
        ("index", [n // 2 for n in range(20)], False),
    ],
)
def test_row_numbers_are_known_by_their_content(columns, name, cells, expected):
    assert columns(f"{name},b\n" + "".join(f"{cell},x\n" for cell in cells))[0].is_row_number == expected


def test_the_quick_reading_of_plain_columns_agrees_with_the_slow_one(columns):
    def outcome(cells):
        try:
            return str(columns("a;b\n" + "".join(f"{cell};x\n" for cell in cells))[0].numbers)
        except GramloomError as error:
            return error.place

    rng, pieces = np.random.default_rng(0), ["", "0", "1", "12", "345", "007", "-", ".", ",", "e", "+"]
    for _ in range(400):
        cells = ["".join(rng.choice(pieces, rng.integers(1, 4))) for _ in range(rng.integers(1, 4))]
        assert outcome(cells) == outcome([f"{cell} " for cell in cells]), cells
