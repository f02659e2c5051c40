import polars as pl
import pytest

from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import Table, TableSchema
from manikin.schema.kinds import Category, Date, Grade, Number
from manikin.schema.rules.check import broken_rows
from manikin.schema.rules.rule import Rule
from manikin.schema.rules.syntax import column_text

COLUMNS = {
    "age": (Number(decimals=0), ["10", "40", "70", None]),
    "crp level": (Number(decimals=1), ["<0.5", "3.3", "23.3", "1.0"]),
    "sex": (Category(), ["F", "M", "if", None]),
    "died": (Category(), ["0", "1", "1", "0"]),
    "pain": (Grade(order=("mild", "moderate", "severe")), ["severe", "mild", "moderate", None]),
    "seen": (Date(spelling="%d/%m/%Y"), ["31/01/2020", "01/03/2020", "15/06/2021", None]),
    "a`b": (Category(), ["x", "x", "y", "x"]),
}
TABLE = Table(
    pl.DataFrame({name: cells for name, (_, cells) in COLUMNS.items()}),
    TableSchema(columns={name: kind for name, (kind, _) in COLUMNS.items()}),
)


def broken(text):
    return broken_rows(Rule(text), TABLE).nonzero()[0].tolist()


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("age >= 18", [0]),
        ("18 <= age < 65", [0, 2]),
        ("not age > 18", [1, 2]),
        ('if sex = "M" then age > 50', [1]),
        ('sex != "if"', [2]),
        ('sex in ["F", "M"]', [2]),
        ("age not in [10, 70]", [0, 2]),
        ("filled(age) and filled(sex)", [3]),
        ("measured(`crp level`)", [0]),
        ('`crp level` != "<0.5"', [0]),
        ("`crp level` == age / 3", [1]),
        ("near(`crp level`, age / 10, 1)", [2]),
        ("age == floor(`crp level` * 3.01)", [1]),
        ("age ^ 2 < 2000", [2]),
        ("max(age, `crp level`) > 5", [3]),
        ("if died == 1 then age > 50", [1]),
        ('pain >= "moderate"', [1]),
        ('seen > "2020-02-01"', [0]),
        ('"01/03/2020" >= seen', [2]),
        ('sex == band(age, "F", 18, "M")', [2]),
        (f"determines({column_text('a`b')}, died)", [1]),
    ],
)
def test_which_rows_break_a_rule(text, rows):
    assert broken(text) == rows


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').getcwd() == age", "functions are"),
        ("age.real > 1", "rules do not have"),
        ("[x for x in age]", "rules do not have"),
        ("age >", "not a whole expression"),
        ("age + 1", "neither true nor false"),
        ("agge > 1", "Did you mean 'age'"),
        ("1 < 2", "names no column"),
        ('sex > "F"', "no order"),
        ("abs(age, age) > 1", "number of arguments"),
        ("-" * 150 + "age > 1", "nests deeper"),
        ("age > 1 and " * 3000 + "age > 1", "longer than"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(text, cause):
    with pytest.raises(ManikinError, match=cause):
        broken(text)


def test_a_huge_power_takes_no_time_and_breaks_nothing():
    assert broken("age < 9 ** 9 ** 9 ** 9") == []
