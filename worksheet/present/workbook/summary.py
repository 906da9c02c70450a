"""The first tab: the request, the costs that a reader may change, and every option side by side."""

from collections.abc import Callable, Iterator

from worksheet import display
from worksheet.present.content import joined
from worksheet.present.figures.key_figures import Spotlight
from worksheet.present.figures.rows import ALL_IN_COST, CHARGE_PER_PASS, delivered_label
from worksheet.present.notes.certainty import missed_limit
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import over_months
from worksheet.present.workbook import cells
from worksheet.present.workbook.cells import BOLD, COUNT, QUIET, RIGHT, SHARE, TOTAL, WRAPPED
from worksheet.present.workbook.deal import Deal, Option
from worksheet.schema.offer import YEAR
from worksheet.schema.result import ArmResult, Estimate
from worksheet.spreadsheet import Cell, Style, Tab

Row = list[Cell]
_LABEL_WIDTH, _OPTION_WIDTH, _FEWEST_COLUMNS = 44, 19, 3
_NO_RANGE = "–"
_CHANGED = "WHAT IF: a cost below was changed. The words above are for the worksheet’s own."


def summary_tab(deal: Deal) -> Tab:
    """Over the term where there is one, and otherwise for one task."""
    summary = _Summary(deal)
    rows = [
        *deal.heading(deal.page.title, deal.page.kicker),
        *summary.request(),
        *summary.inputs(),
        cells.heads(["Option", *(option.label for option in deal.options)]),
        summary.row("Standing", [Cell(_standing(option), RIGHT | WRAPPED) for option in deal.options]),
        *summary.figures(),
    ]
    return Tab("Summary", [_LABEL_WIDTH] + [_OPTION_WIDTH] * (summary.columns - 1), rows)


def _standing(option: Option) -> str:
    deal = option.deal
    if not option.figures.deployable:
        return "cannot be deployed"
    roles = []
    if option.name == deal.subject:
        is_chosen = deal.subject == deal.stated.decision.choice and option.figures.rank is None
        roles.append("chosen" if is_chosen else "leads")
    if option.name == deal.stated.workflow.today:
        roles.append("runs today")
    return joined(*roles, missed_limit(option.figures) or _doubt(option.figures), by="; ") or "–"


def _doubt(option: ArmResult) -> str | None:
    unclear = {limit for limit, status in option.limits.items() if status == "unclear"}
    if not (unclear and option.tasks):
        return None
    if unclear == {"do_nothing"}:
        return "may cost more than doing nothing"
    return "may miss a limit"


class _Summary:
    def __init__(self, deal: Deal) -> None:
        self.deal, self.options = deal, deal.options
        self.noun, self.months = task_noun(deal.stated), len(deal.monthly_tasks)
        self.columns = 1 + max(len(self.options), _FEWEST_COLUMNS)
        self.money = deal.sums if self.months else deal.small_sums
        self.costs = [cell for cell in (deal.failure_cost, deal.abstention_cost) if cell]

    def request(self) -> Iterator[Row]:
        top = self.deal.page.top
        if top:
            yield self._paragraph(top.headline, cells.HEADLINE)
            for text in filter(None, [top.lede, *(joined(note.lead, note.text) for note in top.notes)]):
                yield self._paragraph(text, {})
        for alert in self.deal.page.alerts:
            said = (joined(note.lead, note.text) for note in alert.gist or alert.notes)
            yield self._paragraph(joined(f"{alert.title}:", *said), cells.ALARM)
        yield [self._while_unchanged("", f'"{_CHANGED}"', cells.ALARM)]

    def inputs(self) -> Iterator[Row]:
        yield self._section("Yours to change")
        labels = [f"Cost of each {self.noun.one} that fails", "Cost of each that is left unanswered"]
        for label, cost in zip(labels, self.costs, strict=False):
            stated = "none"
            if isinstance(cost.value, float):
                stated = display.stated_money(cost.value, self.deal.result.currency)
            yield [Cell(label), cost, Cell(f"The words above assume {stated}.", QUIET | cells.INDENTED)]
        yield []

    def figures(self) -> Iterator[Row]:
        yield self._section("What is delivered")
        yield self.row(delivered_label(self.deal.stated), [each.passing for each in self.options], BOLD)
        yield from self._range(lambda figures: figures.delivered, SHARE)
        if self.deal.abstention_cost:
            yield self.row("Left unanswered", [each.unanswered for each in self.options])
        if self.months:
            yield from self._over_the_term()
        else:
            yield from self._for_one_task()

    def _over_the_term(self) -> Iterator[Row]:
        deal, money = self.deal, self.money
        span = over_months(self.months)
        tasks = [_same_as(deal.tasks, COUNT) for _ in self.options]
        passes, bills, failures = [], [], []
        for option, count in zip(self.options, tasks, strict=True):
            passes.append(cells.times(count, option.passing, COUNT))
            bills.append(_same_as(option.bill, money))
            failures.append(cells.times(count, option.loss, money))
        all_in = self._added(bills, failures)
        yield self.row(f"{self.noun.heading} {span}", tasks)
        yield self.row(f"Passes {span}", passes)
        yield self._section(f"What it costs {span}")
        yield self.row("Bill", bills)
        yield self.row("Cost of failures", failures)
        yield self.row(ALL_IN_COST, all_in, TOTAL)
        yield from self._range(_all_in_over_term, money, follows_costs=True)
        invoiced = self._invoiced(bills)
        if invoiced:
            yield from self._savings("On invoices", invoiced, all_in)
        else:
            yield from self._savings("On the bill", bills, all_in)
        yield self._section("The bill")
        if self.months > YEAR:
            first_year = [cells.total(each.monthly_bills[:YEAR], money) for each in self.options]
            yield self.row("Bill in the first year", first_year)
        yield self.row(f"Bill {span}", [_same_as(bill, money | BOLD) for bill in bills], BOLD)
        yield from self._range(_bill_over_term, money)
        if invoiced:
            yield self.row("Of which our own costs", [each.own_costs for each in self.options])
            yield self.row("Of which invoiced", invoiced)
        yield self._section("Unit costs")
        yield self.row(f"Cost of failures per {self.noun.one}", [each.loss for each in self.options])
        yield from self._per_pass(bills, passes)

    def _invoiced(self, bills: Row) -> Row:
        """Each bill less our own costs, so that our own time does not pass for cash; empty if there are none."""
        if not any(item.internal for each in self.options for item, _ in each.bill_lines):
            return []
        parts = zip(bills, self.options, strict=True)
        return [cells.minus(bill, option.own_costs, self.money) for bill, option in parts]

    def _for_one_task(self) -> Iterator[Row]:
        bills = [cells.number(each.figures.charge_per_task, self.money) for each in self.options]
        failures = [each.loss for each in self.options]
        all_in = self._added(bills, failures)
        yield self._section(f"What it costs per {self.noun.one}")
        yield self.row("Bill", bills)
        yield self.row("Cost of failures", failures)
        yield self.row(ALL_IN_COST, all_in, TOTAL)
        yield from self._range(lambda figures: figures.total_cost, self.money, follows_costs=True)
        yield from self._savings("On the bill", bills, all_in)
        yield self._section("Unit costs")
        yield from self._per_pass(bills, [each.passing for each in self.options])

    def _added(self, bills: Row, failures: Row) -> Row:
        return [cells.plus(*parts, self.money | TOTAL) for parts in zip(bills, failures, strict=True)]

    def _savings(self, cash_label: str, cash: Row, all_in: Row) -> Iterator[Row]:
        deal = self.deal
        against = deal.stated.workflow.today
        if against is None and deal.subject:
            against = Spotlight(deal.stated, deal.result, deal.subject).rival
        if against is None:
            return
        at = list(deal.result.arms).index(against)
        yield self._section(f"Saved against {self.options[at].label}")
        for label, costs, style in (cash_label, cash, {}), ("All in", all_in, BOLD):
            yield self.row(label, [cells.minus(costs[at], cost, self.money | style) for cost in costs], style)

    def _per_pass(self, bills: Row, passes: Row) -> Iterator[Row]:
        style = self.deal.small_sums
        parts = zip(self.options, bills, passes, strict=True)
        charges = [option.charge_per_pass(bill, count, style | BOLD) for option, bill, count in parts]
        yield self.row(CHARGE_PER_PASS, charges, BOLD)
        yield from self._range(lambda figures: figures.charge_per_pass, style)

    def _range(
        self, estimate: Callable[[ArmResult], Estimate | None], style: Style, *, follows_costs: bool = False
    ) -> Iterator[Row]:
        """A range is not a formula, so one that depends on the costs is withdrawn when they change."""
        estimates = [estimate(each.figures) or Estimate(value=None) for each in self.options]
        if all(each.low is None for each in estimates):
            return
        level, style = display.stated_percent(self.deal.result.confidence), {**style, **QUIET}
        lows = [cells.number(each.low, style, _NO_RANGE) for each in estimates]
        highs = [_upper_end(each, style) for each in estimates]
        for label, ends in (f"{level} range, from", lows), ("to", highs):
            if follows_costs:
                ends = [self._while_unchanged(end.value, f'"{_NO_RANGE}"', style) for end in ends]
            yield self.row(label, ends, QUIET | cells.INDENTED)

    def _while_unchanged(self, value: float | str | None, otherwise: str, style: Style) -> Cell:
        tests = []
        for at, cost in enumerate(self.costs):
            if cost.value is None:
                tests.append(f"ISBLANK({{{at}}})")
            else:
                tests += [f"ISNUMBER({{{at}}})", f"{{{at}}}={cost.value:.15G}"]
        shown = f'"{value}"' if isinstance(value, str) else f"{value:.15G}"
        return Cell(value, style, f"IF(AND({','.join(tests)}),{shown},{otherwise})", self.costs)

    def row(self, label: str, figures: Row, style: Style | None = None) -> Row:
        return [Cell(label, style or {}), *figures]

    def _section(self, title: str) -> Row:
        return [Cell(title, cells.SECTION), *(Cell(None, cells.SECTION) for _ in self.options)]

    def _paragraph(self, text: str, style: Style) -> Row:
        return [Cell(display.one_line(text), {**style, **WRAPPED}, across=self.columns)]


def _same_as(cell: Cell, style: Style) -> Cell:
    return cells.formula("{0}", [cell], float, style)


def _upper_end(estimate: Estimate, style: Style) -> Cell:
    if estimate.low is None:
        return cells.number(estimate.high, style, _NO_RANGE)
    return cells.number(estimate.high, style, "no limit")


def _bill_over_term(figures: ArmResult) -> Estimate | None:
    return figures.term.bill if figures.term else None


def _all_in_over_term(figures: ArmResult) -> Estimate | None:
    if figures.term and figures.total_cost:
        return figures.term.total
    return None
