"""Each figure's label, and its entry for every option."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from worksheet import display
from worksheet.display import UNKNOWN
from worksheet.present.content import Entry, Tone, joined
from worksheet.present.figures.costs import Period, invoiced_share, over_term
from worksheet.present.figures.entries import NOT_APPLICABLE, NOT_ESTABLISHED, money_entry, rate_entry
from worksheet.present.nouns import task_noun
from worksheet.records import replace
from worksheet.schema.result import ArmResult, Estimate, Result, value_of
from worksheet.schema.worksheet import Worksheet

CHARGE_PER_PASS = "Charge per pass"
CHARGE_PER_EXTRA_PASS = "Charge per extra pass"
ALL_IN_COST = "All-in cost"
PASS_AT_1 = "Pass@1"
ORACLE = "Oracle"

_TONES: dict[str, Tone] = {"met": "good", "unclear": "caution", "missed": "bad"}
_MARKED = ("min_success", "max_charge_per_pass")
_PER_TASK_LIMITS = {"max_seconds": "time", "max_charge_per_task": "charge"}


class FigureRow(Struct, frozen=True):
    """One figure for every option. `apart` is for a rate that nobody receives."""

    label: Entry
    entries: Sequence[Entry]
    key: bool = False
    apart: bool = False
    optional: bool = False


def delivered_label(stated: Worksheet) -> str:
    """The name of the delivered rate."""
    return f"{task_noun(stated).heading} that pass"


def marked(entry: Entry, option: ArmResult, *, hopeful: bool = False) -> Entry:
    """A figure that was not measured says so. A `hopeful` one takes attempts to fail independently."""
    if option.basis == "measured" or entry in (NOT_ESTABLISHED, NOT_APPLICABLE):
        return entry
    words: list[str] = [option.basis]
    if hopeful and option.basis == "assumed" and option.n > 1:
        words.append("optimistic")
    return replace(entry, mark=joined(*words, entry.mark, by=", "), tone="caution")


def _against_limit(entry: Entry, option: ArmResult, limit: str) -> Entry:
    status = option.limits.get(limit)
    if status is None or option.basis != "measured":
        return entry
    return replace(entry, mark=status, tone=_TONES[status])


class FigureRows(Struct, frozen=True):
    """The rows that tables choose from, for one list of options."""

    stated: Worksheet
    options: Sequence[ArmResult]

    @classmethod
    def of(cls, stated: Worksheet, result: Result) -> "FigureRows":
        """The rows for every option of a result."""
        return cls(stated, list(result.arms.values()))

    def caption(self) -> str:
        """What the small figures beside the large ones are."""
        if not any(option.tasks > 1 for option in self.options):
            return ""
        level = display.stated_percent(self.stated.uncertainty.confidence)
        statuses = [option.limits.get(limit) for option in self.options if option.tasks for limit in _MARKED]
        sentences = [f"Small figures are {level} ranges."]
        if "unclear" in statuses:
            sentences.append("“Unclear” ones straddle the limit.")
        if self.pool_rates():
            sentences.append("Nobody receives the oracle’s rate.")
        return " ".join(sentences)

    @property
    def period(self) -> Period:
        """What the costs are counted over."""
        return Period.of(self.stated, list(self.options))

    def each(self, entry: Callable[[ArmResult], Entry]) -> list[Entry]:
        """An entry for each option that can be deployed."""
        entries = []
        for option in self.options:
            if option.deployable:
                entries.append(marked(entry(option), option, hopeful=True))
            else:
                entries.append(NOT_APPLICABLE)
        return entries

    def where_known(self, entry: Callable[[ArmResult], Entry | None]) -> list[Entry]:
        """A figure that no option has leaves the table; one that only some have is unknown for the others."""
        found = [entry(option) for option in self.options]
        entries = []
        for one, option in zip(found, self.options, strict=True):
            if one:
                entries.append(marked(one, option))
            elif any(found) and option.tasks and option.deployable:
                entries.append(NOT_ESTABLISHED)
            else:
                entries.append(NOT_APPLICABLE)
        return entries

    def main(self, prices: Sequence[FigureRow]) -> list[FigureRow]:
        """The rows that the sign-off and offers pages share, with the offers' `prices` before the bill."""
        rates = [self.delivered(), *self.pool_rates()]
        return [*rates, self.charge_per_pass(), *prices, *self.bill(), *self.all_in()]

    def delivered(self) -> FigureRow:
        """The share of tasks that get a passing answer."""
        floor = self.stated.budget.min_success

        def entry(option: ArmResult) -> Entry:
            rate = _against_limit(rate_entry(option.delivered, floor), option, "min_success")
            if option.basis != "measured" and option.delivered and value_of(option.delivered) < (floor or 0):
                return replace(rate, mark="too low")
            unapplied = [
                word for key, word in _PER_TASK_LIMITS.items() if option.limits.get(key) == "unclear"
            ]
            if unapplied:
                caveat = f"before the {' and '.join(unapplied)} limit"
                return replace(rate, mark=joined(rate.mark, caveat, by=", "), tone="caution")
            return rate

        label = Entry(delivered_label(self.stated))
        if floor is not None:
            label = replace(label, aside=f"we need {display.stated_percent(floor)}")
        return FigureRow(label, self.each(entry), key=True)

    def pool_rates(self) -> list[FigureRow]:
        """Pass@1 and the oracle, to stand beside the delivered rate wherever there is a pool."""
        if all(option.n == 1 and option.deployable for option in self.options):
            return []
        gloss = joined("any attempt passes", self._graders_word, by="; ")
        oracle = self._rates(lambda option: _if_pooled(option.oracle, option), hopeful=True)
        return [self.pass_at_1(), FigureRow(Entry(ORACLE, gloss), oracle, apart=True)]

    def pass_at_1(self) -> FigureRow:
        """The rate of a single attempt."""
        return FigureRow(Entry(PASS_AT_1, "one attempt passes"), self._rates(lambda option: option.pass_at_1))

    def other_rates(self) -> list[FigureRow]:
        """Rates that explain the delivered one, each only where it does not repeat another."""
        first = self._rates(lambda option: _if_differs(option.first_attempt, option.pass_at_1))
        selected = self._rates(lambda option: _if_differs(option.selected, option.delivered))
        every = self._rates(lambda option: _if_pooled(option.pass_all, option))
        return [
            FigureRow(Entry("The first attempt passed", "Pass@1 averages every attempt"), first),
            FigureRow(Entry("The pick passes", "limits aside"), selected),
            FigureRow(Entry("pass^N", joined("every attempt passes", self._graders_word, by="; ")), every),
        ]

    @property
    def _graders_word(self) -> str:
        """An audit corrects the other rates, and cannot correct those of a whole pool."""
        if any(option.audit for option in self.options):
            return "on the grader’s word"
        return ""

    def _rates(self, rate: Callable[[ArmResult], Estimate | None], *, hopeful: bool = False) -> list[Entry]:
        entries = []
        for option in self.options:
            if estimate := rate(option):
                entries.append(marked(rate_entry(estimate), option, hopeful=hopeful))
            else:
                entries.append(NOT_APPLICABLE)
        return entries

    def charge_per_pass(self) -> FigureRow:
        """All charged work, divided by the passing delivered answers."""
        budget = self.stated.budget
        most = budget.max_charge_per_pass

        def entry(option: ArmResult) -> Entry:
            charge = money_entry(option.charge_per_pass, budget.currency, most)
            if option.charge_per_pass and not value_of(option.delivered):
                charge = replace(charge, text="no passes")
            return _against_limit(charge, option, "max_charge_per_pass")

        label = Entry(CHARGE_PER_PASS)
        if most is not None:
            label = replace(label, aside=f"at most {display.stated_money(most, budget.currency)}")
        return FigureRow(label, self.each(entry), key=True)

    def bill(self) -> list[FigureRow]:
        """The cash over the term, where there is a volume."""
        if not self.period.months:
            return []

        def entry(option: ArmResult) -> Entry:
            cost = over_term(option, self.stated.budget.currency)
            if cost is None:
                return self._no_term(option)
            ends = money_entry(cost.bill, cost.currency).aside
            return Entry(cost.bill_text, joined(ends, _whose(option), by=", "))

        return [FigureRow(Entry(f"Bill {self.period.term_words}"), self.each(entry))]

    def all_in(self) -> list[FigureRow]:
        """The bill with the failures, over the term or for one task, where failures have a cost."""
        budget, period = self.stated.budget, self.period
        if budget.failure_cost is None:
            return []

        def entry(option: ArmResult) -> Entry:
            if not period.months:
                cost = money_entry(option.total_cost, budget.currency)
            elif option.term:
                cost = money_entry(option.term.total, budget.currency)
            else:
                return self._no_term(option)
            if option.limits.get("do_nothing") == "missed":
                return replace(cost, mark="dearer than doing nothing", tone="bad")
            return cost

        span = period.term_words if period.months else period.words
        return [FigureRow(Entry(f"{ALL_IN_COST} {span}"), self.each(entry))]

    @staticmethod
    def _no_term(option: ArmResult) -> Entry:
        """An option with a charge and no term was quoted for one batch."""
        if option.charge_per_task is None:
            return NOT_ESTABLISHED
        return Entry("one batch only")

    def time(self) -> FigureRow:
        """The time within which 95% of tasks are done."""
        limit = self.stated.budget.max_seconds

        def entry(option: ArmResult) -> Entry | None:
            if option.seconds.p95 is None:
                return None
            return Entry(display.duration(option.seconds.p95))

        label = Entry("95% done within")
        if limit:
            label = replace(label, aside=f"limit {limit:g}\N{NO-BREAK SPACE}s")
        return FigureRow(label, self.where_known(entry))

    def tokens(self) -> FigureRow:
        """The mean tokens that a task takes, in and out."""

        def entry(option: ArmResult) -> Entry | None:
            counts = {"in": option.usage.input_tokens, "out": option.usage.output_tokens}
            known = [
                f"{display.compact(round(count / option.tasks))} {way}"
                for way, count in counts.items()
                if option.tasks and count is not None
            ]
            if not known:
                return None
            if len(known) < len(counts):
                return Entry(", ".join(known), f"the rest {UNKNOWN}")
            return Entry(", ".join(known))

        label = Entry(f"Tokens per {task_noun(self.stated).one}")
        return FigureRow(label, self.where_known(entry), optional=True)


def _whose(option: ArmResult) -> str:
    """Says so if a vendor does not invoice the whole bill."""
    invoiced = invoiced_share(option)
    if not invoiced:
        return "our own"
    if invoiced < 1:
        return "partly our own"
    return ""


def _if_pooled(rate: Estimate | None, option: ArmResult) -> Estimate | None:
    """With one attempt, a rate of the whole pool would only repeat Pass@1."""
    return rate if option.n > 1 else None


def _if_differs(rate: Estimate | None, other: Estimate | None) -> Estimate | None:
    if rate and other and abs(value_of(rate) - value_of(other)) < 5e-4:
        return None
    return rate
