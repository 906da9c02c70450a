"""The base model, and values as people type them: `80 %`, `$0.10`, `50,000`, `8 s`."""

import re
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from worksheet.display import SIGNS
from worksheet.findings import did_you_mean
from worksheet.patterns import regex
from worksheet.schema.number_grammar import (
    GROUPS_WITH_COMMAS,
    MAY_BE_GROUPED,
    WITH_COMMA,
    WITH_POINT,
    currency_code,
    not_a_digit,
)

LARGEST = 10**15
SMALLEST = Decimal("1e-15")

_DOLLARS = {"USD", "AUD", "CAD", "HKD", "MXN", "NZD", "SGD"}
CURRENCY_MARK = regex(
    rf"^(?:[{''.join(SIGNS.values())}]|[A-Z]{{3}})|(?:[{''.join(SIGNS.values())}]|[A-Z]{{3}})$"
)


class Section(BaseModel):
    """Unknown keys are refused, and a key left blank counts as left out."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, typed: Any) -> Any:
        if not isinstance(typed, dict):
            return typed
        known, kept = cls.model_fields, {}
        for key, value in typed.items():
            if key not in known:
                # An unknown key's value is of no use, so it carries the hint to the error message.
                kept[key] = did_you_mean(str(key), known) or f" Use: {', '.join(known)}."
            elif value is not None and value != "":
                kept[key] = value
        return kept


def parse_number(typed: object, *, comma_groups: bool = False) -> Decimal:
    """Read a number with either decimal mark. `1,200` is refused unless the caller knows it is grouped."""
    text = str(typed).strip().replace("−", "-")
    with_point, with_comma = re.match(WITH_POINT, text), re.match(WITH_COMMA, text)
    if not with_point and not with_comma:
        raise ValueError(f"`{str(typed)[:40]}` is not a number. Write it in digits.")
    if with_point and with_comma and "," in text and not comma_groups:
        raise ValueError(
            f"`{typed}` is ambiguous. Write {text.replace(',', '')} or {text.replace(',', '.')}."
        )
    mark = "." if with_point else ","
    number = Decimal(re.sub(not_a_digit(mark), "", text).replace(",", "."))
    if number and not SMALLEST <= abs(number) <= LARGEST:
        raise ValueError(f"`{str(typed)[:40]}` is out of range. Write a number from 1e-15 to 1e15, or 0.")
    return number


def has_foreign_mark(amount: object, currency: str) -> bool:
    """Whether a typed amount carries a sign or a code that cannot mean this currency."""
    mark = CURRENCY_MARK.search(str(amount).strip())
    return mark is not None and not names_currency(mark[0], currency)


def names_currency(mark: str, currency: str) -> bool:
    """Whether a typed sign or code can mean this currency."""
    shared = (mark == "$" and currency in _DOLLARS) or (mark, currency) == ("¥", "CNY")
    return shared or currency_code(mark) == currency


def _rate(typed: object) -> float:
    rate = _figure(typed)
    if not 0 <= rate <= 1:
        raise ValueError(f"`{typed}` is not a rate. Write a share from 0 to 1, or a percentage such as 80%.")
    return rate


def _figure(typed: object) -> float:
    text = str(typed).strip()
    number = parse_number(text.removesuffix("%"))
    if text.endswith("%"):
        number /= 100
    return float(number)


def _money(typed: object) -> Decimal:
    text = str(typed).strip()
    return parse_number(CURRENCY_MARK.sub("", text) or text, comma_groups=text.startswith(GROUPS_WITH_COMMAS))


def _units(typed: object) -> Decimal:
    text = str(typed).strip()
    if re.match(MAY_BE_GROUPED, text):
        raise ValueError(f"`{text}` is ambiguous. Write {text.replace('.', '')}, or for a fraction {text}0.")
    return parse_number(text, comma_groups=True)


def _seconds(typed: object) -> float:
    return float(parse_number(re.sub(r"(?<=[\d\s])(s|secs?|seconds?)$", "", str(typed).strip())))


def _keyword(typed: object) -> object:
    if not isinstance(typed, str):
        return typed
    return re.sub(r"[\s_]+", "-", typed.strip().lower())


def _as_list(typed: object) -> object:
    return typed if isinstance(typed, list | tuple) else [typed]


def lower_case_boolean(value: object) -> object:
    """A boolean as YAML spells it. Any other value is left as it is."""
    if isinstance(value, bool):
        return str(value).lower()
    return value


_NUMBER_OR_TEXT = WithJsonSchema({"type": ["number", "string"]}, mode="validation")
ANY_CASE = BeforeValidator(_keyword)
ONE_OR_MORE = BeforeValidator(_as_list)

Rate = Annotated[float, BeforeValidator(_rate), _NUMBER_OR_TEXT]
Figure = Annotated[float, BeforeValidator(_figure), _NUMBER_OR_TEXT]
Money = Annotated[Decimal, Field(ge=0), BeforeValidator(_money), _NUMBER_OR_TEXT]
Bound = Annotated[Decimal, BeforeValidator(_units), _NUMBER_OR_TEXT]
Units = Annotated[Decimal, Field(ge=0), BeforeValidator(_units), _NUMBER_OR_TEXT]
PositiveUnits = Annotated[Decimal, Field(gt=0), BeforeValidator(_units), _NUMBER_OR_TEXT]
Count = Annotated[int, Field(ge=1), BeforeValidator(_units), _NUMBER_OR_TEXT]
Seconds = Annotated[float, Field(gt=0), BeforeValidator(_seconds), _NUMBER_OR_TEXT]
Currency = Annotated[
    str, Field(pattern="^[A-Z]{3}$"), BeforeValidator(lambda code: str(code).strip().upper())
]
Cell = Annotated[
    str, BeforeValidator(lower_case_boolean), WithJsonSchema({"type": ["string", "number", "boolean"]})
]
Cells = Annotated[
    list[Cell],
    Field(min_length=1),
    ONE_OR_MORE,
    WithJsonSchema({"type": ["string", "number", "boolean", "array"]}, mode="validation"),
]
