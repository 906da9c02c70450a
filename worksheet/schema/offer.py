"""An offer: a price list or quote, as lines."""

from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from worksheet.schema.source import Where
from worksheet.schema.values import ANY_CASE, ONE_OR_MORE, Currency, Money, PositiveUnits, Section, Units

MILLION = Decimal(1_000_000)


class Tier(Section):
    """One band of a tiered price."""

    up_to: PositiveUnits | None = Field(None, description="The band's last unit. Left out on the last band.")
    price: Money = Field(description="The price of `per` units in this band.")


class Line(Section):
    """One thing that is counted, and its price."""

    each: Annotated[Literal["call", "task", "answer", "pass", "batch", "month"], ANY_CASE] = Field(
        description="What is counted: every charged row, task, returned answer, passing answer, "
        "this one batch of tasks, or month."
    )
    name: str | None = Field(None, description="What the bill calls this line.")
    where: Where = Field({}, description="Rows to count, for `call` and `answer`.")
    meter: str | None = Field(None, description="A column to sum instead of counting rows.")
    step: PositiveUnits | None = Field(None, description="Round each row's meter up to a multiple of this.")
    seats: PositiveUnits | None = Field(None, description="How many are paid for, on a `month` line.")
    price: Money | None = Field(None, description="The price of `per` units.")
    per: PositiveUnits = Field(Decimal(1), description="How many units the price buys.")
    graduated: list[Tier] = Field([], description="Tiers in which each unit pays its own band's price.")
    volume: list[Tier] = Field([], description="Tiers in which the month's total sets every unit's price.")
    included: Units = Field(Decimal(0), description="Free units a month. Blocks and tiers count the rest.")
    block: PositiveUnits | None = Field(None, description="Round a month's units up to blocks of this size.")
    internal: bool = Field(False, description="Our own cost: charged, but not toward the vendor's minimum.")

    @property
    def tiers(self) -> list[Tier]:
        return self.graduated or self.volume or [Tier.model_construct(price=self.price or Decimal(0))]

    @property
    def is_free(self) -> bool:
        """A price of 0 says that what the line counts was not forgotten."""
        return self.price == 0

    @property
    def is_fee(self) -> bool:
        """Whether it is paid however much work there is."""
        return self.each == "month"

    @property
    def monthly(self) -> bool:
        return bool(self.each == "month" or self.price is None or self.included or self.block)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if [self.price is not None, bool(self.graduated), bool(self.volume)].count(True) != 1:
            raise ValueError("Give exactly one of `price`, `graduated` and `volume`.")
        *bounds, last = (tier.up_to or 0 for tier in self.tiers)
        if last or any(lower >= upper for lower, upper in pairwise([0, *bounds])):
            raise ValueError("Give tiers a rising `up_to`, and leave it out on the last tier.")
        if (self.where or self.meter) and self.each not in ("call", "answer"):
            raise ValueError("`where` and `meter` read rows. Use them with `each: call` or `each: answer`.")
        if self.step and not self.meter:
            raise ValueError("`step` rounds a meter. Add `meter`, or use `block` to round a month's units.")
        if self.seats and self.each != "month":
            raise ValueError("`seats` are paid by the month. Use `each: month`.")
        if self.each == "batch" and self.monthly:
            raise ValueError("A batch quote is one `price`. Remove its tiers, `included` and `block`.")
        return self


class Tokens(Section):
    """Prices per million tokens."""

    input: Money | None = Field(None, description="Input that touches no cache.")
    cached: Money | None = Field(None, description="Input read from a cache. Left out, the input price.")
    cache_write: Money | None = Field(
        None, description="Input written to a cache. Left out, the input price."
    )
    output: Money | None = Field(None, description="Output, reasoning included.")
    where: Where = Field({}, description="Rows that these prices are for, such as `{model: small}`.")

    @property
    def prices(self) -> dict[str, Decimal | None]:
        return {
            "uncached_tokens": self.input,
            "cached_tokens": self.input if self.cached is None else self.cached,
            "cache_write_tokens": self.input if self.cache_write is None else self.cache_write,
            "output_tokens": self.output,
        }


class Offer(Section):
    """What a vendor, or our own set-up, charges."""

    tokens: Annotated[
        list[Tokens], BeforeValidator(ONE_OR_MORE.func, json_schema_input_type=Tokens | list[Tokens])
    ] = Field([], description="Shorthand for the usual token lines; a list for several models or tiers.")
    lines: list[Line] = Field([], description="Everything else that is charged.")
    minimum: Money | None = Field(None, description="The least that the vendor bills in a month.")
    currency: Currency | None = Field(None, description="The offer's currency, if it is not the budget's.")
    source: str | None = Field(None, description="Where and when these prices were published or quoted.")

    @property
    def token_lines(self) -> list[Line]:
        """`tokens`, written out."""
        return [
            Line.model_construct(each="call", meter=meter, price=price, per=MILLION, where=tokens.where)
            for tokens in self.tokens
            for meter, price in tokens.prices.items()
            if price is not None
        ]

    @property
    def all_lines(self) -> list[Line]:
        """Every line that is charged."""
        return self.token_lines + self.lines

    @property
    def monthly(self) -> bool:
        return bool(self.minimum) or any(line.monthly for line in self.lines)
