"""The three large figures about one option: what it costs, what it gains, and the worst plausible case."""

from dataclasses import dataclass

from worksheet import display
from worksheet.display import UNKNOWN
from worksheet.present.content import KeyFigure, joined
from worksheet.present.figures.bars import failures_at
from worksheet.present.figures.costs import Cost, Period, over_term, printed_difference, scaled
from worksheet.present.figures.entries import money_entry, rate_entry
from worksheet.present.figures.prices import quotes_a_batch
from worksheet.present.figures.rows import ALL_IN_COST, CHARGE_PER_PASS, delivered_label
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import named
from worksheet.present.rounding import is_exact, printed_gain, printed_money, printed_rate, significant
from worksheet.schema.result import ArmResult, Estimate, Result, value_of
from worksheet.schema.worksheet import Worksheet


@dataclass(frozen=True)
class Spotlight:
    """The one option that a top block is about."""

    stated: Worksheet
    result: Result
    name: str

    @property
    def option(self) -> ArmResult:
        """Its figures."""
        return self.result.arms[self.name]

    @property
    def period(self) -> Period:
        """What its costs are counted over."""
        return Period.of(self.stated, [self.option])

    @property
    def rival(self) -> str | None:
        """What it is held against: today's way, else the baseline or the best other option."""
        money, today = self.result.money, self.stated.workflow.today
        if money and money.arm == self.name and money.against:
            return money.against
        others = {
            name: other for name, other in self.result.arms.items() if name != self.name and other.delivered
        }
        if today in others:
            return today
        return min(others, key=lambda name: _standing(others[name], self.stated), default=None)

    @property
    def rival_words(self) -> str:
        """The rival's name in a sentence."""
        if self.rival is None:
            return "doing nothing"
        return "today" if self.rival == self.stated.workflow.today else named(self.rival)

    def request(self) -> str | None:
        """What approving it commits to: `a $184,000 bill over 24 months`."""
        option, currency = self.option, self.result.currency
        if cost := over_term(option, currency):
            if is_exact(cost.bill) and option.basis == "measured":
                return f"a bill of {cost.bill_entry.text} {self.period.term_words}"
            return f"a bill of about {cost.bill_entry.text} {self.period.term_words}"
        if quotes_a_batch(self.stated, self.name) and option.charge is not None:
            return f"a bill of {display.money(option.charge, currency)} for this batch alone"
        if option.charge_per_pass and option.charge_per_pass.value is not None:
            return f"{money_entry(option.charge_per_pass, currency).text} per pass"
        return None

    def delivery(self) -> str:
        """What it delivers, and the cash of the first year where the term is longer."""
        option, noun = self.option, task_noun(self.stated)
        if option.delivered is None:
            return ""
        share = f"It passes {rate_entry(option.delivered).text} of {noun.many}"
        if option.basis != "measured":
            share += f", as {option.basis}"
        term = option.term
        if term is None or term.months <= 12 or not term.monthly_bills or not value_of(term.bill):
            return f"{share}."
        first_year = scaled(term.bill, sum(term.monthly_bills[:12]) / value_of(term.bill))
        return f"{share}. The first year’s bill is {money_entry(first_year, self.result.currency).text}."

    def key_figures(self) -> list[KeyFigure]:
        """Cost, gain and worst case, in money wherever the worksheet allows."""
        return [self._cost(), *self._gain(), self._worst()]

    def _cost(self) -> KeyFigure:
        option, period, currency = self.option, self.period, self.result.currency
        cost = period.cost(option)
        if cost and cost.all_in:
            failures = failures_at(self.stated)
            failures = f"{cost.failures} of {failures}" if cost.failures else f"the rest {failures}"
            parts = f"{cost.bill_entry.text} bill and {failures}"
            return KeyFigure(f"{ALL_IN_COST} {period.words}", money_entry(cost.all_in, currency).text, parts)
        if cost and period.months:
            return KeyFigure(
                "Bill a month", cost.bill_entry.text, f"at {period.volume}; failures are not costed"
            )
        if option.charge_per_pass:
            return KeyFigure(
                CHARGE_PER_PASS, money_entry(option.charge_per_pass, currency).text, "all work counted"
            )
        return KeyFigure("Cost", UNKNOWN, "no charge is recorded")

    def _gain(self) -> list[KeyFigure]:
        period, ours = self.period, self.period.cost(self.option)
        rival = self.result.arms[self.rival] if self.rival else None
        theirs = period.cost(rival) if rival else period.doing_nothing
        if ours and theirs and ours.all_in and theirs.all_in:
            return [self._saving(ours, theirs, self._cash(ours, theirs))]
        if rival is None:
            return [
                KeyFigure(
                    delivered_label(self.stated), rate_entry(self.option.delivered).text, "nothing to compare"
                )
            ]
        gain = self._gain_over(rival)
        among = None if period.months else self._among
        if ours and theirs and (value_of(gain) <= 0 or value_of(ours.bill) < value_of(theirs.bill)):
            return [self._saving(ours, theirs, joined("with", self._more_passes(gain), among))]
        cash = self._cash(ours, theirs) if ours and theirs else ""
        return [
            KeyFigure(
                f"Against {self.rival_words}", self._more_passes(gain), joined(self._among, cash, by=", ")
            )
        ]

    def _saving(self, ours: Cost, theirs: Cost, remark: str) -> KeyFigure:
        aside = joined(self.period.words, remark, by=", ")
        if value_of(ours.whole) > value_of(theirs.whole):
            return KeyFigure(f"Dearer than {self.rival_words} by", printed_difference(ours, theirs), aside)
        return KeyFigure(f"Saved against {self.rival_words}", printed_difference(theirs, ours), aside)

    def _cash(self, ours: Cost, theirs: Cost) -> str:
        """A saving may be all in failures, so the change in the bill is said apart."""
        extra = value_of(ours.bill) - value_of(theirs.bill)
        if abs(extra) <= 1e-9 * value_of(ours.bill):
            return "on the same bill"
        if extra > 0:
            return f"on a bill {printed_difference(ours.cash, theirs.cash)} higher"
        return f"on a bill {printed_difference(theirs.cash, ours.cash)} lower"

    def _gain_over(self, rival: ArmResult) -> Estimate:
        return Estimate(value=value_of(self.option.delivered) - value_of(rival.delivered))

    @property
    def _among(self) -> str:
        return "a month" if self.period.months else f"in 100 {task_noun(self.stated).many}"

    def _more_passes(self, gain: Estimate) -> str:
        size = abs(value_of(gain))
        if size < 1e-9:
            return "as many passes"
        if self.period.months:
            passes = display.count(significant(size * self.period.tasks, 2))
        else:
            passes = printed_gain(Estimate(value=size)).value or ""
        return f"{passes} {'more' if value_of(gain) > 0 else 'fewer'} {'pass' if passes == '1' else 'passes'}"

    def _worst(self) -> KeyFigure:
        option, period, currency = self.option, self.period, self.result.currency
        if option.basis != "measured" or option.delivered is None:
            return KeyFigure("At worst", UNKNOWN, f"its figures are {option.basis}")
        odds = f"a 1 in {display.count(round(2 / (1 - self.result.confidence)))} chance"
        cost, charge = period.cost(option), option.charge_per_pass
        if cost and not is_exact(cost.whole):
            fixed = ["volume"] if period.months else []
            fixed += ["prices", "failure cost"] if cost.all_in else ["prices"]
            most = printed_money(cost.whole, currency).high or "no limit"
            return KeyFigure(
                "At worst", most, f"{period.words}; {odds} of more, with {display.listing(fixed)} fixed"
            )
        if (
            charge
            and charge.high
            and not is_exact(charge)
            and self.stated.budget.effective_goal != "highest-success"
        ):
            most = printed_money(charge, currency, self.stated.budget.max_charge_per_pass).high or UNKNOWN
            return KeyFigure("At worst", most, f"per pass; {odds} of more, with prices fixed")
        least = printed_rate(option.delivered, self.stated.budget.min_success).low or UNKNOWN
        return KeyFigure(
            "At worst", least, f"pass; {odds} of fewer, on {task_noun(self.stated).many} like these"
        )


def _standing(option: ArmResult, stated: Worksheet) -> tuple[bool, bool, float]:
    """A sort key for rivals: measured ones first, and then the best on cost or, failing that, on success."""
    cost = option.total_cost or option.charge_per_pass
    if stated.budget.effective_goal == "highest-success" or cost is None or cost.value is None:
        return option.basis != "measured", True, -value_of(option.delivered)
    return option.basis != "measured", False, cost.value
