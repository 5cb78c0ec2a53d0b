import numpy as np
import pytest

from gramloom.errors import GramloomError
from gramloom.formats.tables.columns import read_columns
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
        (["$3.50", "-$2", "50%"], [3.5, -2, 0.5]),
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
        ("1.5;x\n2.5;x\n3,5;x\n", "line 4: .*'3,5' has the other decimal mark"),
    ],
)
def test_a_doubtful_cell_is_named(columns, rows, message):
    with pytest.raises(GramloomError, match=message):
        columns("a;b\n" + rows)
