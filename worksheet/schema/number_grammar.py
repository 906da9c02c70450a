"""How people write numbers, in a worksheet or a table. Python and Arrow both read these patterns."""

CODES = "USD|EUR|GBP|JPY|INR|CHF|CAD|AUD|NZD|CNY|HKD|SGD|KRW|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|ILS|AED"
CODE_OF_SIGN = {
    **{"$": "USD", "US$": "USD", "CA$": "CAD", "C$": "CAD", "AU$": "AUD", "A$": "AUD", "NZ$": "NZD"},
    **{"HK$": "HKD", "S$": "SGD", "R$": "BRL", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW"},
    **{"₺": "TRY", "₪": "ILS", "₽": "RUB", "฿": "THB", "₫": "VND", "₦": "NGN", "₱": "PHP", "₴": "UAH"},
}
CURRENCY = "|".join([*CODE_OF_SIGN, CODES]).replace("$", r"\$")
# Those who put these signs first also group thousands with commas.
GROUPS_WITH_COMMAS = ("$", "£", "¥")

SPACE = "[ \u00a0\u202f\u2009]"
_LEADING = r"[1-9]\d{0,2}"
_SPACED_GROUPS = rf"(({SPACE}|['’_])\d{{3}})+"
_COMMA_GROUPS = r"(,\d\d)*(,\d{3})+"  # pairs first, as in India
_POINT_GROUPS = r"(\.\d{3})+"
_EXPONENT = r"([eE][+-]?\d{1,3})?"

# A number with a decimal point, and one with a decimal comma. `1,234` and `1.234` fit both.
WITH_POINT = rf"^[+-]?((\d+|{_LEADING}({_COMMA_GROUPS}|{_SPACED_GROUPS}))(\.\d*)?|\.\d+){_EXPONENT}$"
WITH_COMMA = rf"^[+-]?((\d+|{_LEADING}({_POINT_GROUPS}|{_SPACED_GROUPS}))(,\d+)?|,\d+){_EXPONENT}$"
MAY_BE_GROUPED = rf"^[+-]?{_LEADING}\.\d{{3}}$"


def currency_code(mark: str) -> str:
    """The code that a typed sign or code usually means, such as `BRL` for `R$`."""
    return CODE_OF_SIGN.get(mark.upper(), mark.upper())


def not_a_digit(mark: str) -> str:
    """A pattern for what only groups the digits of a number with this decimal mark."""
    return rf"[^\deE+\-{mark}]"
