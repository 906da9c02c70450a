"""An offer: a price list or quote, as lines."""

import re
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from worksheet.schema.source import Where
from worksheet.schema.values import (
    ANY_CASE,
    ONE_OR_MORE,
    Currency,
    Money,
    PositiveUnits,
    Rate,
    Section,
    Units,
)

MILLION = Decimal(1_000_000)
_LEAST_USUAL_PRICE = Decimal("0.02")  # of a million tokens; few models charge as much for a thousand
YEAR = 12  # months
_NOT_OUTCOMES = ("model", "system", "stage", "status", "segment", "service_tier")


class Tier(Section):
    """One band of a tiered price."""

    up_to: PositiveUnits | None = Field(None, description="The band's last unit. Left out on the last band.")
    price: Money = Field(description="The price of `per` units in this band.")


class Billed(Section):
    """How many of a pilot's attempts the vendor billed."""

    count: Units = Field(description="The attempts that were billed.")
    of: PositiveUnits = Field(description="All the attempts of that pilot.")

    @property
    def share(self) -> float:
        """The share of attempts that are billed."""
        return float(self.count / self.of)

    @model_validator(mode="after")
    def _is_a_share(self) -> Self:
        if self.count > self.of:
            raise ValueError(
                "More were billed than there were. Write the billed count first, as `212 of 300`."
            )
        return self


def _count_of_all(typed: object) -> object:
    if isinstance(typed, dict | Billed):
        return typed
    count, *total = re.split(r"out of|of|/", str(typed).lower(), maxsplit=1)
    if not total:
        raise ValueError(
            "Say out of how many tasks the vendor billed these, as in `billed: 212 of 300`, with no commas."
        )
    return {"count": count.strip(), "of": total[0].strip()}


Each = Literal["call", "task", "answer", "pass", "resolution", "batch", "month", "year", "once"]


class Line(Section):
    """One thing that is counted, and its price."""

    each: Annotated[Each, ANY_CASE] = Field(
        description="What is counted: every charged row, task, returned answer, passing answer, attempt that "
        "the vendor calls resolved, this one batch of tasks, month or contract year; or a fee paid once."
    )
    name: str | None = Field(None, description="What the bill calls this line.")
    where: Where = Field({}, description="Rows to count, for `call`, `answer` and `resolution`.")
    billed: Annotated[Billed, BeforeValidator(_count_of_all, json_schema_input_type=Billed | str)] | None = (
        Field(None, description="The resolutions that the vendor billed in the pilot, such as `212 of 300`.")
    )
    meter: str | None = Field(None, description="A column to sum instead of counting rows.")
    step: PositiveUnits | None = Field(None, description="Round each row's meter up to a multiple of this.")
    seats: PositiveUnits | None = Field(None, description="How many are paid for, on a fee.")
    price: Money | None = Field(None, description="The price of `per` units.")
    per: PositiveUnits = Field(Decimal(1), description="How many units the price buys.")
    graduated: list[Tier] = Field([], description="Tiers in which each unit pays its own band's price.")
    volume: list[Tier] = Field([], description="Tiers in which the period's total sets every unit's price.")
    included: Units = Field(Decimal(0), description="Free units a period. Blocks and tiers count the rest.")
    block: PositiveUnits | None = Field(None, description="Round a period's units up to blocks of this size.")
    period: Annotated[Literal["month", "year"], ANY_CASE] = Field(
        "month", description="What the allowance, blocks and tiers count over: a month or a contract year."
    )
    internal: bool = Field(False, description="Our own cost: charged, but not toward the vendor's minimums.")

    @property
    def tiers(self) -> list[Tier]:
        """The price bands. A plain price is one band."""
        return self.graduated or self.volume or [Tier.model_construct(price=self.price or Decimal(0))]

    @property
    def counts(self) -> Each:
        """What is counted, where a resolution is one kind of charged row."""
        return "call" if self.each == "resolution" else self.each

    @property
    def is_free(self) -> bool:
        """Whether the price is 0, which says that what the line counts was not forgotten."""
        return self.price == 0

    @property
    def is_fee(self) -> bool:
        """Whether it is paid however much work there is."""
        return self.each in ("month", "year", "once")

    @property
    def has_steps(self) -> bool:
        """Whether a unit's price depends on how many came before it."""
        return bool(self.price is None or self.included or self.block)

    @property
    def bills_outcomes(self) -> bool:
        """Whether it counts attempts by what the vendor says became of them, as a price per resolution does."""
        if self.each == "resolution":
            return True
        by_label = [column.lower() for column, wanted in self.where.items() if isinstance(wanted, list)]
        return not self.meter and any(column not in _NOT_OUTCOMES for column in by_label)

    @property
    def counts_toward_minimums(self) -> bool:
        """Whether the line counts toward a minimum. One-off fees and our own costs are paid on top."""
        return not self.internal and self.each != "once"

    @model_validator(mode="after")
    def _has_one_price(self) -> Self:
        if [self.price is not None, bool(self.graduated), bool(self.volume)].count(True) != 1:
            raise ValueError("Give exactly one of `price`, `graduated` and `volume`.")
        *bounds, last = (tier.up_to or 0 for tier in self.tiers)
        if last or any(lower >= upper for lower, upper in pairwise([0, *bounds])):
            raise ValueError("Give tiers a rising `up_to`, and leave it out on the last tier.")
        if self.each == "batch" and (self.has_steps or self.period == "year"):
            raise ValueError(
                "A batch quote is one `price`. Remove its tiers, `included`, `block` and `period`."
            )
        return self

    @model_validator(mode="after")
    def _counts_one_thing(self) -> Self:
        if self.meter and self.each not in ("call", "answer"):
            raise ValueError("`meter` reads rows. Use it with `each: call` or `each: answer`.")
        if self.where and self.counts not in ("call", "answer"):
            raise ValueError("`where` reads rows. Use it with `each: call`, `answer` or `resolution`.")
        if self.billed and (self.each != "resolution" or self.where):
            raise ValueError(
                "`billed` is a count of resolutions. Use it with `each: resolution` and no `where`."
            )
        if self.step and not self.meter:
            raise ValueError("`step` rounds a meter. Add `meter`, or use `block` to round a month's units.")
        if self.seats and not self.is_fee:
            raise ValueError("`seats` multiply a fee. Use `each: month`, `year` or `once`.")
        if self.is_fee and self.has_steps and not self.seats:
            raise ValueError(
                "On a fee, `included`, `block` and tiers count `seats`, and this line has none. "
                "Put them on a line of their own for the usage, such as `{each: task, included: 5000, price: 0.50}`."
            )
        if self.period == "year" and self.each in ("month", "once"):
            raise ValueError("`period` is for allowances and tiers. For a yearly fee, write `each: year`.")
        return self


class Tokens(Section):
    """Prices for tokens, by the million unless `per` says otherwise."""

    input: Money | None = Field(None, description="Input that touches no cache.")
    cached: Money | None = Field(None, description="Input read from a cache. Left out, the input price.")
    cache_write: Money | None = Field(
        None, description="Input written to a cache. Left out, the input price."
    )
    output: Money | None = Field(None, description="Output, reasoning included.")
    per: PositiveUnits = Field(MILLION, description="How many tokens each price buys.")
    where: Where = Field({}, description="Rows that these prices are for, such as `{model: small}`.")

    @property
    def needs_a_unit(self) -> bool:
        """Whether `per` was left out beside a price that is more likely for one token or for a thousand."""
        price = self.input or self.output or 0
        return 0 < price < _LEAST_USUAL_PRICE and "per" not in self.model_fields_set

    @property
    def prices(self) -> dict[str, Decimal | None]:
        """The price of each kind of token, by its meter."""
        return {
            "uncached_tokens": self.input,
            "cached_tokens": self.input if self.cached is None else self.cached,
            "cache_write_tokens": self.input if self.cache_write is None else self.cache_write,
            "output_tokens": self.output,
        }


def _yearly_rise(rise: float) -> float:
    if rise == 1:
        raise ValueError("This would double every price each year. Write it with a percent sign, such as 1%.")
    return rise


class Offer(Section):
    """What a vendor, or our own set-up, charges."""

    tokens: Annotated[
        list[Tokens], BeforeValidator(ONE_OR_MORE.func, json_schema_input_type=Tokens | list[Tokens])
    ] = Field([], description="Shorthand for the usual token lines; a list for several models or tiers.")
    lines: list[Line] = Field([], description="Everything else that is charged.")
    minimum: Money | None = Field(None, description="The least that the vendor bills in a month.")
    yearly_minimum: Money | None = Field(None, description="The spend that is committed for a contract year.")
    yearly_increase: Annotated[Rate, AfterValidator(_yearly_rise)] = Field(
        0.0, description="How much every price rises each year, from month 13."
    )
    currency: Currency | None = Field(None, description="The offer's currency, if it is not the budget's.")
    source: str | None = Field(None, description="Where and when these prices were published or quoted.")

    @property
    def token_lines(self) -> list[Line]:
        """`tokens`, written out."""
        return [
            Line.model_construct(each="call", meter=meter, price=price, per=tokens.per, where=tokens.where)
            for tokens in self.tokens
            for meter, price in tokens.prices.items()
            if price is not None
        ]

    @property
    def all_lines(self) -> list[Line]:
        """Every line that is charged."""
        return self.token_lines + self.lines

    @property
    def needs_volume(self) -> bool:
        """Whether the charge for a task depends on how many there are, or on when."""
        return (
            bool(self.minimum)
            or self.needs_months
            or any(line.is_fee or line.has_steps for line in self.lines)
        )

    @property
    def needs_months(self) -> bool:
        """Whether it depends on the length of the term."""
        one_off = any(line.each == "once" for line in self.lines)
        return one_off or bool(self.yearly_increase) or self.needs_whole_years

    @property
    def needs_whole_years(self) -> bool:
        """Whether something is paid or counted by the contract year."""
        return bool(self.yearly_minimum) or any("year" in (line.each, line.period) for line in self.lines)
