"""The cells that several tabs share: the costs that a reader may change, and each option's months."""

from decimal import Decimal
from functools import cached_property

from msgspec import Struct

from worksheet.decision.break_even import share_unanswered
from worksheet.display import UNKNOWN
from worksheet.present.content import Page, joined
from worksheet.present.figures.prices import offer_of, quotes_a_batch
from worksheet.present.workbook import cells
from worksheet.present.workbook.cells import COUNT, QUANTITY, RIGHT, SHARE, TOTAL
from worksheet.schema.result import ArmResult, BillItem, Result, value_of
from worksheet.schema.worksheet import Worksheet
from worksheet.spreadsheet import Cell, Style

NOT_DELIVERABLE = "not deliverable"
_AN_AMOUNT = {
    "validate": "decimal",
    "criteria": ">=",
    "value": 0,
    "error_message": "Type an amount of zero or more, or leave the cell empty.",
}


class Deal(Struct, frozen=True, dict=True):
    """A result, with the page that says it in words. `subject` is the option that the page is about."""

    stated: Worksheet
    result: Result
    page: Page
    subject: str | None

    @cached_property
    def options(self) -> list["Option"]:
        """In the worksheet's order."""
        return [Option(self, name, figures) for name, figures in self.result.arms.items()]

    @cached_property
    def monthly_tasks(self) -> list[Cell]:
        """Each month's tasks; none if no option is priced by the month."""
        for option in self.result.arms.values():
            if option.term:
                return [Cell(tasks, COUNT) for tasks in option.term.monthly_tasks]
        return []

    @cached_property
    def tasks(self) -> Cell:
        """The tasks of the whole term."""
        return cells.total(self.monthly_tasks, COUNT | TOTAL)

    @cached_property
    def failure_cost(self) -> Cell:
        """An input, which is empty if the worksheet gives none."""
        return self._input(self.stated.budget.failure_cost)

    @cached_property
    def abstention_cost(self) -> Cell | None:
        """An input, only where the worksheet gives it a cost of its own."""
        cost = self.stated.budget.abstention_cost
        if cost is None:
            return None
        return self._input(cost)

    @cached_property
    def sums(self) -> dict[str, object]:
        """The format of a bill."""
        return cells.money(self.result.currency)

    @cached_property
    def small_sums(self) -> dict[str, object]:
        """The format of an amount for one task."""
        charges = [option.charge_per_task for option in self.result.arms.values()]
        return cells.money(self.result.currency, min(filter(None, charges), default=1))

    def heading(self, title: str, about: str) -> list[list[Cell]]:
        """The first three rows of a tab. A draft says so on each, since a tab may be printed alone."""
        if self.page.draft or self.result.what_if:
            line = Cell(joined("DRAFT · NOT FOR SIGNING", about, by=" · "), cells.ALARM)
        else:
            line = Cell(about, cells.QUIET)
        return [[Cell(title, cells.TITLE)], [line], []]

    def _input(self, amount: Decimal | None) -> Cell:
        style = cells.price(self.result.currency, float(amount or 0)) | cells.INPUT
        value = None if amount is None else float(amount)
        return Cell(value, style, accepts=_AN_AMOUNT)


class Option(Struct, frozen=True, dict=True):
    """One option's cells."""

    deal: Deal
    name: str
    figures: ArmResult

    @property
    def label(self) -> str:
        """Its name, which says if the figures were not measured."""
        if self.figures.basis == "measured":
            return self.name
        return f"{self.name} ({self.figures.basis})"

    @property
    def why_no_rate(self) -> str:
        """What stands in place of a delivered figure."""
        return UNKNOWN if self.figures.deployable else NOT_DELIVERABLE

    @property
    def why_no_bill(self) -> str:
        """What stands in place of a bill for the term."""
        if quotes_a_batch(self.deal.stated, self.name):
            return "one batch only"
        return UNKNOWN

    @cached_property
    def passing(self) -> Cell:
        """The share of tasks that get a passing answer."""
        style = SHARE | cells.BOLD
        if self.figures.delivered is None:
            return Cell(self.why_no_rate, style)
        return cells.number(self.figures.delivered.value, style, self.why_no_rate)

    @cached_property
    def unanswered(self) -> Cell:
        """The share that get no answer. A quote is taken to answer every task, as it is on the page."""
        if self.figures.delivered is None:
            return Cell(self.why_no_rate, SHARE)
        return Cell(share_unanswered(self.figures), SHARE)

    @cached_property
    def loss(self) -> Cell:
        """What failures add to the mean task."""
        failure, abstention, style = self.deal.failure_cost, self.deal.abstention_cost, self.deal.small_sums
        if abstention is None:
            return cells.formula("(1-{0})*{1}", [self.passing, failure], _loss, style)
        reads = [self.passing, failure, self.unanswered, abstention]
        return cells.formula("(1-{0}-{2})*{1}+{2}*{3}", reads, _loss, style)

    @cached_property
    def monthly_bills(self) -> list[Cell]:
        """Each month's bill."""
        if self.figures.term is None:
            return [Cell(self.why_no_bill, self.deal.sums) for _ in self.deal.monthly_tasks]
        return [Cell(bill, self.deal.sums) for bill in self.figures.term.monthly_bills]

    @cached_property
    def bill(self) -> Cell:
        """The bill of the whole term."""
        return cells.total(self.monthly_bills, self.deal.sums | TOTAL)

    @cached_property
    def bill_lines(self) -> list[tuple[BillItem, list[Cell]]]:
        """Each line of the term's bill, with its cells: used, billed, price, per, exchange rate and amount."""
        if self.figures.term is None:
            return []
        return [(item, self._bill_line(item)) for item in self.figures.term.items]

    def _bill_line(self, item: BillItem) -> list[Cell]:
        offer, currency = offer_of(self.deal.stated, self.name), self.deal.result.currency
        if offer and offer.currency and item.exchange != 1:
            currency = offer.currency
        per_style = COUNT if item.per.is_integer() else RIGHT
        terms = [
            Cell(item.billed, QUANTITY),
            Cell(item.price, cells.price(currency, item.price)),
            Cell(item.per, per_style),
            Cell(item.exchange, RIGHT),
        ]
        amount = cells.formula("{0}/{2}*{1}*{3}", terms, _amount, self.deal.sums)
        return [Cell(item.quantity, QUANTITY), *terms, amount]

    @cached_property
    def own_costs(self) -> Cell:
        """The part of the bill that no vendor invoices."""
        if self.figures.term is None:
            return Cell(self.why_no_bill, self.deal.sums)
        amounts = [line[-1] for item, line in self.bill_lines if item.internal]
        if not amounts:
            return Cell(0.0, self.deal.sums)
        text = "+".join(f"{{{at}}}" for at in range(len(amounts)))
        return cells.formula(text, amounts, lambda *values: sum(values), self.deal.sums)

    def charge_per_pass(self, bill: Cell, passes: Cell, style: Style) -> Cell:
        """The bill over the passes, where both are in the workbook."""
        charge = self.figures.charge_per_pass
        if charge is None:
            return Cell(self.why_no_rate, style)
        if charge.value is None:
            return Cell("no passes", style)
        if isinstance(bill.value, str) or not passes.value:
            return Cell(value_of(charge), style)
        return cells.formula("{0}/{1}", [bill, passes], lambda paid, count: paid / count, style)


def _amount(billed: float, price: float, per: float, exchange: float) -> float:
    return billed / per * price * exchange


def _loss(passing: float, failure: float, unanswered: float = 0, abstention: float = 0) -> float:
    return (1 - passing - unanswered) * failure + unanswered * abstention
