import numpy as np
import pytest

from manikin.schema.kinds import Number
from manikin.schema.rules.check import breaks
from manikin.schema.rules.forms import dependence
from manikin.synthesis.linked.facts import as_values
from manikin.synthesis.linked.formulas import solved_for


@pytest.mark.parametrize(
    ("side", "result"), [("a - b", 5), ("b - a", -5), ("a / b", 3.5), ("2 * b + abs(a)", 11)]
)
def test_a_formula_is_turned_round_for_the_column_that_is_drawn(side, result):
    rule = solved_for(f"`the total` == {side}", ["b"])
    numbers = {"a": [7, 7], "b": [2, 3], "the total": [result, result]}
    values = {name: as_values(np.array(own, float)) for name, own in numbers.items()}
    assert dependence(rule).column == "b"
    assert breaks(rule, values, dict.fromkeys(values, Number(decimals=1))).tolist() == [False, True]
