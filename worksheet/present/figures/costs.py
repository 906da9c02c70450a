"""An option's bill and all-in cost over one period, rounded so that the parts add up to the total."""

import math
from typing import NamedTuple

from msgspec import Struct

from worksheet import display
from worksheet.estimate.losses import loss
from worksheet.present.figures.entries import money_entry
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import over_months
from worksheet.present.rounding import digits_for, is_exact, significant, to_unit, unit_of
from worksheet.schema.result import ArmResult, Estimate, value_of
from worksheet.schema.worksheet import Worksheet


class Rounded(NamedTuple):
    """A sum, and the worth of the last digit that is printed."""

    amount: float
    unit: float

    @classmethod
    def of(cls, estimate: Estimate) -> "Rounded":
        """As `money_entry` rounds it."""
        amount = value_of(estimate)
        if not is_exact(estimate):
            return cls(amount, unit_of(amount, digits_for(estimate)))
        unit = unit_of(amount, 3)
        if unit >= 1:
            return cls(amount, 1)
        return cls(amount, min(unit, 0.01))

    @property
    def printed(self) -> float:
        """The number that a reader sees."""
        return to_unit(self.amount, self.unit)

    def less(self, other: "Rounded") -> float:
        """What a reader gets by subtracting the printed sums, unless rounding would distort it."""
        if not other.amount:
            return self.printed
        return self._unless_distorted(self.printed - other.printed, other)

    def truly_less(self, other: "Rounded") -> float:
        """The difference before either is rounded, for two sums that are not printed side by side."""
        if not other.amount:
            return self.printed
        return self._unless_distorted(self.amount - other.amount, other)

    def _unless_distorted(self, difference: float, other: "Rounded") -> float:
        true, shown = self.amount - other.amount, to_unit(difference, max(self.unit, other.unit))
        if shown and not math.isclose(shown, true, rel_tol=0.15):
            return significant(true, 2)
        return shown


class Cost(Struct, frozen=True):
    """The cash that is paid, and that cash with what failures are said to cost."""

    bill: Estimate
    all_in: Estimate | None
    currency: str
    is_mean: bool = False  # No invoice shows a mean, so it may be rounded even where the bill is fixed.

    @property
    def whole(self) -> Estimate:
        """All in where failures have a cost, and otherwise the bill."""
        return self.all_in or self.bill

    @property
    def rounded_whole(self) -> Rounded:
        """`whole`, as it is printed."""
        return Rounded.of(self.whole)

    @property
    def rounded_bill(self) -> Rounded:
        """The bill, to the same last digit as the all-in cost if that leaves it two digits."""
        own, unit = Rounded.of(self.bill), self.rounded_whole.unit
        is_fixed = is_exact(self.bill) and not self.is_mean
        if self.all_in is None or is_fixed or own.amount < 10 * unit or unit < own.unit:
            return own
        return Rounded(own.amount, unit)

    @property
    def bill_text(self) -> str:
        """The bill as it is printed."""
        if self.rounded_bill == Rounded.of(self.bill) and not (self.is_mean and self.all_in):
            return money_entry(self.bill, self.currency).text
        return display.stated_money(self.rounded_bill.printed, self.currency)

    @property
    def failures_text(self) -> str | None:
        """The printed all-in cost less the printed bill; None where their last digits do not allow that."""
        whole, bill = self.rounded_whole, self.rounded_bill.printed
        if not math.isclose(to_unit(bill, whole.unit), bill) or bill > whole.printed:
            return None
        return display.stated_money(to_unit(whole.printed - bill, whole.unit), self.currency)


def scaled(amount: Estimate, factor: float) -> Estimate:
    """An estimate and its ends, times a positive factor."""
    known = {name: figure * factor for name, figure in amount if figure is not None}
    return amount.model_copy(update=known)


def invoiced_share(option: ArmResult) -> float:
    """The share of the term's bill that a vendor invoices. The rest is our own cost."""
    if option.term is None:
        return 1
    items = option.term.items
    whole = sum(item.amount for item in items)
    if not whole:
        return 1
    return sum(item.amount for item in items if not item.internal) / whole


def over_term(option: ArmResult, currency: str) -> Cost | None:
    """The whole contract."""
    if option.term is None or option.term.bill.value is None:
        return None
    all_in = option.term.total if option.total_cost else None
    return Cost(option.term.bill, all_in, currency)


class Period(Struct, frozen=True):
    """What a page's costs are counted over: a mean month where there is a volume, and otherwise one task."""

    stated: Worksheet
    months: int | None
    tasks: float  # in one period
    varies: bool = False  # The volume changes, so no one month need look like the mean.

    @classmethod
    def of(cls, stated: Worksheet, options: list[ArmResult]) -> "Period":
        """The period in which these options can be priced."""
        for option in options:
            if term := option.term:
                varies = len({round(tasks) for tasks in term.monthly_tasks}) > 1
                return cls(stated, term.months, term.tasks / term.months, varies)
        return cls(stated, None, 1)

    @property
    def words(self) -> str:
        """`a month`, or `per ticket`."""
        return "a month" if self.months else f"per {task_noun(self.stated).one}"

    @property
    def label_words(self) -> str:
        """`words`, for a label, which says so if the month is an average."""
        return "in an average month" if self.varies else self.words

    @property
    def term_words(self) -> str:
        """`over 24 months`, or `a month`."""
        return over_months(self.months or 1)

    @property
    def volume(self) -> str:
        """`7,500 tickets`."""
        return task_noun(self.stated).count(round(self.tasks))

    def cost(self, option: ArmResult) -> Cost | None:
        """The option's cost in one period, if it is established."""
        currency = self.stated.budget.currency
        if not option.deployable:
            return None
        if not self.months:
            if option.charge_per_task is None:
                return None
            return Cost(Estimate(value=option.charge_per_task), option.total_cost, currency, is_mean=True)
        whole = over_term(option, currency)
        if whole is None or self.months == 1:
            return whole
        all_in = whole.all_in and scaled(whole.all_in, 1 / self.months)
        if all_in and self.varies and is_exact(all_in):
            all_in = Estimate(value=significant(value_of(all_in), 3))
        return Cost(scaled(whole.bill, 1 / self.months), all_in, currency, is_mean=True)

    @property
    def doing_nothing(self) -> Cost | None:
        """Leaving every task unanswered, where that has a stated cost."""
        budget = self.stated.budget
        if budget.failure_cost is None:
            return None
        cost = loss(budget, passed=0.0, abstained=1.0) * self.tasks
        if self.varies:
            cost = significant(cost, 3)
        return Cost(Estimate(value=0), Estimate(value=cost), budget.currency)
