"""A currency's sign, in a header or in the cells, is never taken for dollars. All data is made up."""

import pandas as pd
import pytest

import worksheet


@pytest.mark.parametrize(
    ("sign", "code"), [("₺", "TRY"), ("₫", "VND"), ("₩", "KRW"), ("R$", "BRL"), ("C$", "CAD")]
)
def test_costs_are_in_the_currency_of_their_sign(sign, code):
    for costs in ({f"Cost ({sign})": [3, 1]}, {"cost": [f"{sign}3", f"{sign}1"]}):
        runs = pd.DataFrame({"task": ["a", "b"], "passed": [1, 0]} | costs)
        assert worksheet.quick_look(runs).currency == code
        with pytest.raises(worksheet.WorksheetError, match="exchange-needed"):
            worksheet.evaluate({"arms": {"one": {}}}, runs)
        result = worksheet.evaluate({"arms": {"one": {}}, "budget": {"currency": code}}, runs)
        assert result.arms["one"].charge_per_pass.value == 4
